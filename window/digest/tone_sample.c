#include "window/digest/tone_sample.h"

#include "base/bitmap.h"
#include "index/query/search.h"

typedef struct {
    GHashTable *chosen; /* for each Segment, a bitmap of its stories in the sample */
    int64_t hits;
    int64_t credit; /* grows by LIMIT_TONE_SAMPLE with each hit; choosing one spends `hits` */
} Sample;

static bool choose(const SearchHit *hit, void *context)
{
    Sample *sample = context;
    sample->credit += LIMIT_TONE_SAMPLE;
    if (sample->credit < sample->hits)
        return true;
    sample->credit -= sample->hits;
    uint64_t *stories = g_hash_table_lookup(sample->chosen, hit->segment);
    if (!stories) {
        stories = g_new0(uint64_t, bitmap_words(segment_info(hit->segment)->stories));
        g_hash_table_insert(sample->chosen, (void *)hit->segment, stories);
    }
    bitmap_set(stories, hit->story);
    return true;
}

bool tone_sample(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                 int64_t hits, ToneSum *sum, GError **error)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const SearchOptions options = {.order = SEARCH_OLDEST};
    Sample sample = {.chosen = chosen, .hits = hits};
    if (!search_run(context, snapshot, selection, &options, choose, &sample, error))
        return false;

    g_auto(Buffer) matches = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, chosen);
    for (void *segment = NULL, *stories = NULL;
         g_hash_table_iter_next(&iterator, &segment, &stories);)
        if (!tally_stories(context, segment, stories, selection, &matches, error))
            return false;
    *sum = (ToneSum){0};
    for (size_t i = 0; i < BUFFER_COUNT(&matches, StoryMatch); i++)
        tone_sum_add(sum, BUFFER_ITEMS(&matches, StoryMatch)[i].tone);
    return true;
}
