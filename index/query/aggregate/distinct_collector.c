#include "index/query/aggregate/distinct_collector.h"

#include "index/query/aggregate/field_values.h"
#include "index/query/limits.h"
#include "index/query/match/text/title_key.h"
#include "index/query/remote/codec.h"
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
    /* Parts are numbered within a shard, so it takes the fingerprint to tell shards apart. */
    key = alone ? segment_fingerprint(segment) : key;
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

static void write_parameters(const void *parameters, Buffer *request)
{
    const DistinctRequest *own = parameters;
    bytes_put_number(request, own->tone);
    codec_put_buckets(request, own->buckets);
    bytes_put_number(request, own->field.data != NULL);
    bytes_put_slice(request, own->field);
    bytes_put_number(request, own->values->count);
    for (uint32_t i = 0; i < own->values->count; i++)
        bytes_put_slice(request, count_table_text(own->values, i));
}

static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    DistinctRequest *own = ARENA_ZEROS(&memory->arena, DistinctRequest, 1);
    own->tone = codec_take_wants_tone(request, aggregation, memory->context);
    Buckets buckets = codec_take_buckets(request, &memory->arena);
    own->buckets = arena_copy(&memory->arena, &buckets, sizeof buckets);
    bool is_split = bytes_take_flag(request);
    Slice field = bytes_take_slice(request);
    own->field = is_split ? field : (Slice){0};
    for (size_t left = bytes_take_length(request); left > 0; left--)
        count_table_add_text(&memory->texts, bytes_take_slice(request), memory->context);
    own->values = &memory->texts;
    aggregation->parameters = own;
    aggregation->mode = SELECT_TOTALS;
}

static void write_partial(const void *partial, Buffer *reply)
{
    const CountTable *titles = &((const PartialTitles *)partial)->titles;
    bytes_put_number(reply, titles->count);
    for (uint32_t i = 0; i < titles->count; i++) {
        const DistinctTitle *title = count_table_value(titles, i);
        bytes_put_key(reply, count_table_integer(titles, i));
        bytes_put_number(reply, title->bucket);
        bytes_put_number(reply, title->value);
        bytes_put_number(reply, title->hit);
        bytes_put_number(reply, title->scored);
        bytes_put_number(reply, title->tone_sum);
    }
}

static void add_partial(void *partial, ByteReader *reply, QueryContext *context)
{
    const DistinctRequest *request = ((PartialTitles *)partial)->request;
    int64_t values = request->field.data ? request->values->count : 1;
    for (size_t left = bytes_take_length(reply); left && query_context_spend(context, WORK_STEP);
         left--) {
        uint64_t hash = bytes_take_key(reply);
        DistinctTitle title = {0};
        title.bucket = (uint32_t)bytes_take_number(reply, 0, (int64_t)request->buckets->count - 1);
        title.value = (uint32_t)bytes_take_number(reply, 0, values - 1);
        title.hit = bytes_take_flag(reply);
        title.scored = (uint32_t)bytes_take_number(reply, 0, UINT32_MAX);
        int64_t most = (int64_t)title.scored * TONE_SCALE;
        title.tone_sum = bytes_take_number(reply, -most, most);
        if (reply->failed)
            return;
        add_copies(partial, hash, &title, context);
    }
}

const CollectorCodec distinct_codec = {&distinct_collector, write_parameters, read_parameters,
                                       write_partial, add_partial};
