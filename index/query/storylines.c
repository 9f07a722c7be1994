#include "index/query/storylines.h"

#include "index/query/limits.h"
#include "index/query/storylines/clustering.h"
#include "index/query/storylines/summary.h"

static bool check_size(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       GError **error)
{
    if (query_corpus(selection->query) == CORPUS_NGRAMS)
        return FAIL(error, ERROR_USAGE,
                    "n-grams cannot answer this: they have no stories to group");
    Tally tally;
    if (!tally_snapshot(context, snapshot, selection, false, &tally, error))
        return false;
    if (tally.hits > LIMIT_STORYLINE_STORIES)
        return FAIL(error, ERROR_USAGE,
                    "%" G_GINT64_FORMAT " stories match, and at most %d can be grouped into "
                    "storylines; use a shorter range or a narrower query",
                    tally.hits, LIMIT_STORYLINE_STORIES);
    return true;
}

GArray *storylines_find(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const StorylineOptions *options, GError **error)
{
    if (!check_size(context, snapshot, selection, error))
        return NULL;
    g_auto(Arena) arena = {0};
    g_auto(HitList) list = {0};
    g_autoptr(GArray) storylines = NULL;
    Documents documents;
    Aggregation listing = {&hit_collector, NULL, snapshot, selection, SELECT_LISTING};
    if (aggregation_run(&listing, context, &list) &&
        documents_build(&documents, &list, selection, &arena, context)) {
        GroupedHits grouped = {.snapshot = snapshot,
                               .query = selection->query,
                               .hits = BUFFER_ITEMS(&list.hits, ListedHit),
                               .count = (uint32_t)BUFFER_COUNT(&list.hits, ListedHit),
                               .document_of = documents.of_hit,
                               .placements = clustering_run(&documents, &arena, context)};
        if (grouped.placements)
            storylines = summary_make(&grouped, options, context);
    }
    return query_context_finish(context, error) ? g_steal_pointer(&storylines) : NULL;
}
