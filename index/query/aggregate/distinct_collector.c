#include "index/query/aggregate/distinct_collector.h"

#include "index/query/aggregate/field_values.h"
#include "index/query/limits.h"
#include "index/query/match/text/title_key.h"
#include "index/tone/tone.h"

#include <xxhash.h>

typedef struct {
    const DistinctRequest *request;
    CountTable titles;   /* from a hash of title, bucket and value to a DistinctTitle */
    TitleKeys keys;      /* `keys` and `tones` are those of the segment that is being collected */
    const int8_t *tones; /* NULL unless asked for */
} PartialTitles;

static void init(void *partial, const void *request)
{
    PartialTitles *own = partial;
    own->request = request;
    count_table_init(&own->titles, sizeof(DistinctTitle));
}

static void add_copies(PartialTitles *own, uint64_t hash, const DistinctTitle *copies,
                       QueryContext *context)
{
    if (own->titles.count == LIMIT_COUNTED_TERMS)
        query_context_fail(context, ERROR_USAGE,
                           "--distinct can compare %d titles in a bucket, or in a week of shorter "
                           "buckets, and there are more; use shorter buckets or --where",
                           LIMIT_COUNTED_TERMS);
    uint32_t number = count_table_add_integer(&own->titles, hash, context);
    if (number == COUNT_TABLE_ABSENT)
        return;
    DistinctTitle *title = count_table_value(&own->titles, number);
    *title = (DistinctTitle){title->tone_sum + copies->tone_sum, title->scored + copies->scored,
                             copies->bucket, copies->value, title->hit || copies->hit};
}

static void add_story(PartialTitles *own, SegmentSelection *selected, uint32_t story,
                      uint32_t value)
{
    const Buckets *buckets = own->request->buckets;
    const Segment *segment = selected->matcher.segment;
    DistinctTitle copy = {.bucket = (uint32_t)buckets_find(buckets, segment_time(segment, story)),
                          .value = value,
                          .hit = segment_selection_weight_in(selected, selected->hits, story) > 0};
    if (copy.bucket == buckets->count)
        return;
    if (copy.hit && own->tones && own->tones[story] != TONE_UNKNOWN) {
        copy.tone_sum = (int64_t)own->tones[story];
        copy.scored = 1;
    }
    uint64_t key = title_key(&own->keys, story_codes(segment, story).title);
    bool alone = key == TITLE_KEY_NONE;
    const uint32_t scope[] = {copy.bucket, value, alone ? selected->part : 0, alone ? story : 0};
    add_copies(own, XXH3_64bits_withSeed(scope, sizeof scope, key), &copy,
               selected->matcher.context);
}

static void add_value(SegmentSelection *selected, const ValueStories *found, void *partial)
{
    PartialTitles *own = partial;
    uint32_t value = count_table_find_text(own->request->values, found->term);
    if (value == COUNT_TABLE_ABSENT)
        return;
    for (size_t i = 0; i < found->count && !selected->matcher.context->failure; i++)
        if (segment_selection_weight_in(selected, selected->total, found->stories[i]) > 0)
            add_story(own, selected, found->stories[i], value);
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialTitles *own = partial;
    if (selected->total.bound == 0)
        return;
    own->keys = title_keys_of(&selected->matcher);
    own->tones = own->request->tone ? segment_selection_tones(selected) : NULL;
    if (own->request->field.data) {
        field_values_visit(selected, own->request->field, add_value, own);
        return;
    }
    FOR_EACH_STORY (selected, selected->total, story) {
        add_story(own, selected, story, 0);
    }
}

static void merge(void *partial, void *other, QueryContext *context)
{
    const CountTable *added = &((PartialTitles *)other)->titles;
    for (uint32_t i = 0; i < added->count && query_context_spend(context, WORK_STEP); i++)
        add_copies(partial, count_table_integer(added, i), count_table_value(added, i), context);
}

static void finish(void *partial, void *answer, QueryContext *context)
{
    const CountTable *titles = &((PartialTitles *)partial)->titles;
    const DistinctVisitor *visitor = answer;
    for (uint32_t i = 0; i < titles->count && query_context_spend(context, WORK_STEP); i++)
        visitor->visit(count_table_value(titles, i), visitor->data);
}

static void clear(void *partial)
{
    count_table_clear(&((PartialTitles *)partial)->titles);
}

const Collector distinct_collector = {sizeof(PartialTitles), init, collect, merge, finish, clear};
