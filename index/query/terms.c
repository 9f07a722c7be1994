#include "index/query/terms.h"

#include "index/query/aggregate/terms/top_collector.h"
#include "index/query/aggregate/trending/trending.h"
#include "index/query/series.h"

static void clear_count(gpointer count)
{
    g_free(((TermCount *)count)->term);
}

static GArray *term_counts_new(void)
{
    GArray *counts = g_array_new(false, false, sizeof(TermCount));
    g_array_set_clear_func(counts, clear_count);
    return counts;
}

static int compare_counts(gconstpointer a, gconstpointer b)
{
    const TermCount *left = a;
    const TermCount *right = b;
    if (left->score != right->score)
        return left->score > right->score ? -1 : 1;
    if (left->hits != right->hits)
        return left->hits > right->hits ? -1 : 1;
    if (left->occurrences != right->occurrences)
        return left->occurrences > right->occurrences ? -1 : 1;
    return strcmp(left->term, right->term);
}

/* Sorts the counts and keeps the first `limit`, or all for 0. If the evaluation has failed, it
 * frees them and returns NULL. */
static GArray *term_counts_finish(GArray *counts, size_t limit, QueryContext *context,
                                  GError **error)
{
    if (!query_context_finish(context, error)) {
        g_array_unref(counts);
        return NULL;
    }
    g_array_sort(counts, compare_counts);
    return limit > 0 && limit < counts->len ? g_array_set_size(counts, (guint)limit) : counts;
}

GArray *terms_top(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  const TermsOptions *options, GError **error)
{
    GArray *counts = term_counts_new();
    Aggregation counting = {&top_collector, options, snapshot, selection, SELECT_HITS};
    aggregation_run(&counting, context, counts);
    return term_counts_finish(counts, options->limit, context, error);
}

GArray *terms_trending(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const TermsOptions *options, GError **error)
{
    Selection recent = *selection;
    recent.range = series_range(snapshot, selection->range);
    if (selection->range.from == TIME_NO_START && recent.range.from < recent.range.to)
        recent.range.from = recent.range.to - DAY_MS;
    GArray *counts = term_counts_new();
    trending_find(context, snapshot, &recent, counts);
    return term_counts_finish(counts, options->limit, context, error);
}
