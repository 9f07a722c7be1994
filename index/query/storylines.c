#include "index/query/storylines.h"

#include "index/query/aggregate/count_collector.h"
#include "index/query/limits.h"
#include "index/query/storylines/clustering.h"
#include "index/query/storylines/summary.h"

#include <inttypes.h>

/* The hits of this long before the range show which words name a lasting topic. They are read only
 * if they are so few that it adds little time. */
#define BACKGROUND_MS (7 * DAY_MS)
#define BACKGROUND_STORIES_MAX 50000

static int64_t count_hits(QueryContext *context, const Snapshot *snapshot,
                          const Selection *selection)
{
    bool tone = false;
    Tally tally = {0};
    Aggregation counting = {&count_collector, &tone, snapshot, selection, SELECT_COUNTS};
    aggregation_run(&counting, context, &tally);
    return tally.hits;
}

/* Lists the hits and their background, or fails the evaluation if they cannot be grouped. */
static bool list_hits(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                      HitList *list)
{
    if (query_corpus(selection->query) == CORPUS_NGRAMS)
        query_context_fail(context, ERROR_USAGE,
                           "n-grams cannot answer this: they have no stories to group");
    int64_t hits = count_hits(context, snapshot, selection);
    if (hits > LIMIT_STORYLINE_STORIES)
        query_context_fail(context, ERROR_USAGE,
                           "%" PRId64 " stories match, and at most %d can be grouped into "
                           "storylines; use a shorter range or a narrower query",
                           hits, LIMIT_STORYLINE_STORIES);
    Selection listed = *selection;
    if (hits > 1 && selection->range.from != TIME_NO_START) {
        Selection before = *selection;
        before.range = (TimeRange){selection->range.from - BACKGROUND_MS, selection->range.from};
        if (count_hits(context, snapshot, &before) <= BACKGROUND_STORIES_MAX)
            listed.range.from = before.range.from;
    }
    Aggregation listing = {&hit_collector, &selection->range.from, snapshot, &listed,
                           SELECT_LISTING};
    return aggregation_run(&listing, context, list);
}

GArray *storylines_find(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const StorylineOptions *options, GError **error)
{
    g_auto(Arena) arena = {0};
    g_auto(HitList) list = {0};
    g_autoptr(GArray) storylines = NULL;
    Documents documents;
    if (list_hits(context, snapshot, selection, &list) &&
        documents_build(&documents, &list, selection, &arena, context)) {
        uint32_t count = (uint32_t)BUFFER_COUNT(&list.hits, ListedHit) - documents.background;
        GroupedHits grouped = {
            .snapshot = snapshot,
            .query = selection->query,
            .hits = count ? BUFFER_ITEMS(&list.hits, ListedHit) + documents.background : NULL,
            .count = count,
            .document_of = documents.of_hit,
            .placements = clustering_run(&documents, &arena, context)};
        if (grouped.placements)
            storylines = summary_make(&grouped, options, context);
    }
    return query_context_finish(context, error) ? g_steal_pointer(&storylines) : NULL;
}
