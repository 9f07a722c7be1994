#include "index/query/storylines/hit_collector.h"

#include "index/query/match/text/title_key.h"
#include "index/query/storylines/features.h"
#include "index/text/analyser.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    WORK_HIT = 2000,
    /* The text of this many hits is fetched together. */
    HITS_AT_ONCE = 16,
};

typedef struct {
    HitList list;
    int64_t background_end;
} PartialHits;

/* What is needed to read the hits of one segment. */
typedef struct {
    SegmentSelection *selected;
    TitleKeys title_keys;
    FeatureReader features;
    StoryReader *stories;
} HitSource;

void hit_list_clear(HitList *list)
{
    buffer_clear(&list->hits);
    buffer_clear(&list->features);
    reservation_clear(&list->reservation);
}

static bool reserve(HitList *list, size_t hit_bytes, size_t feature_bytes, QueryContext *context)
{
    /* The hits are counted twice, because sorting them takes a copy. */
    return query_context_reserve(context, &list->reservation,
                                 2 * buffer_footprint(list->hits.length + hit_bytes) +
                                     buffer_footprint(list->features.length + feature_bytes));
}

static uint64_t hash_source(const Matcher *matcher)
{
    Label label = {.name = slice_of(LABEL_SOURCE)};
    label.value = story_label(matcher->segment, matcher->story, label.name);
    if (label.value.length == 0 || !g_utf8_validate_len(label.value.data, label.value.length, NULL))
        return 0;
    GString *term = g_string_truncate(matcher->context->text, 0);
    analyser_label_term(label, term);
    return XXH3_64bits(term->str, term->len);
}

/* The URL is preferred, because it stays the same when the story is edited. */
static uint64_t hash_story(const ListedHit *hit, Slice url, const Features *features)
{
    if (url.length > 0)
        return XXH3_64bits_withSeed(url.data, url.length, (uint64_t)hit->time);
    return XXH3_64bits_withSeed(features->hashes, features->count * sizeof *features->hashes,
                                (uint64_t)hit->time ^ hit->title_key ^ hit->source);
}

static void init(void *partial, const void *background_end)
{
    ((PartialHits *)partial)->background_end = *(const int64_t *)background_end;
}

static void add_hit(PartialHits *partial, const HitSource *source, uint32_t story, StoryCodes codes)
{
    HitList *list = &partial->list;
    Matcher *matcher = &source->selected->matcher;
    matcher_open_codes(matcher, story, codes);
    Features features;
    feature_reader_read(&source->features, &codes, &features);
    size_t feature_bytes = features.count * sizeof *features.hashes;
    ListedHit hit = {.time = segment_time(matcher->segment, story),
                     .title_key = title_key(&source->title_keys, codes.title),
                     .source = hash_source(matcher),
                     .part = source->selected->part,
                     .story = story,
                     .first_feature = (uint32_t)BUFFER_COUNT(&list->features, uint32_t),
                     .features = (uint16_t)features.count,
                     .title_features = (uint16_t)features.in_title};
    Slice url = hit.time < partial->background_end
                    ? slice_of("")
                    : story_reader_frame(source->stories, matcher->segment, story).url;
    hit.key = hash_story(&hit, url, &features);
    BUFFER_PUSH(&list->hits, ListedHit, hit);
    buffer_append(&list->features, features.hashes, feature_bytes);
}

static void collect(void *data, SegmentSelection *selected)
{
    PartialHits *partial = data;
    if (selected->hits.bound == 0)
        return;
    Matcher *matcher = &selected->matcher;
    g_autoptr(StoryReader) reader = story_reader_new();
    const HitSource source = {selected, title_keys_of(matcher), feature_reader_of(matcher), reader};
    uint32_t next = segment_selection_next(selected, selected->hits, selected->range.begin);
    while (next < selected->range.end) {
        uint32_t stories[HITS_AT_ONCE];
        StoryCodes codes[HITS_AT_ONCE];
        size_t count = 0;
        for (; count < HITS_AT_ONCE && next < selected->range.end;
             next = segment_selection_next(selected, selected->hits, next + 1))
            stories[count++] = next;
        if (!query_context_spend(matcher->context, count * WORK_HIT) ||
            !reserve(&partial->list, count * sizeof(ListedHit),
                     count * FEATURES_MAX * sizeof(uint32_t), matcher->context))
            return;
        stories_codes(matcher->segment, stories, count, codes);
        for (size_t i = 0; i < count; i++)
            story_prefetch(&codes[i]);
        for (size_t i = 0; i < count; i++)
            add_hit(partial, &source, stories[i], codes[i]);
    }
}

static void merge(void *partial, void *other, QueryContext *context)
{
    HitList *list = &((PartialHits *)partial)->list;
    const HitList *added = &((PartialHits *)other)->list;
    if (!reserve(list, added->hits.length, added->features.length, context))
        return;
    for (size_t i = 0; i < BUFFER_COUNT(&added->hits, ListedHit); i++) {
        ListedHit hit = BUFFER_ITEMS(&added->hits, ListedHit)[i];
        hit.first_feature += (uint32_t)BUFFER_COUNT(&list->features, uint32_t);
        BUFFER_PUSH(&list->hits, ListedHit, hit);
    }
    buffer_append(&list->features, added->features.data, added->features.length);
}

static int compare_hits(const void *a, const void *b, void *list)
{
    const ListedHit *left = a;
    const ListedHit *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    if (left->title_key != right->title_key)
        return left->title_key < right->title_key ? -1 : 1;
    if (left->source != right->source)
        return left->source < right->source ? -1 : 1;
    return slice_compare(
        (Slice){(const char *)hit_list_features(list, left), left->features * sizeof(uint32_t)},
        (Slice){(const char *)hit_list_features(list, right), right->features * sizeof(uint32_t)});
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    HitList *list = &((PartialHits *)partial)->list;
    if (list->hits.length > 0)
        qsort_r(list->hits.data, BUFFER_COUNT(&list->hits, ListedHit), sizeof(ListedHit),
                compare_hits, list);
    *(HitList *)answer = *list;
    *list = (HitList){0};
}

static void clear(void *partial)
{
    hit_list_clear(&((PartialHits *)partial)->list);
}

const Collector hit_collector = {sizeof(PartialHits), init, collect, merge, finish, clear};
