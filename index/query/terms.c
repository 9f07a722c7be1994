#include "index/query/terms.h"

#include "index/query/aggregate/terms/top.h"
#include "index/query/aggregate/trending/trending.h"
#include "index/query/series.h"

GArray *terms_top(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  const TermsOptions *options, GError **error)
{
    TermRanking ranking;
    term_ranking_init(&ranking, options->limit);
    top_find(context, snapshot, selection, options, &ranking);
    return term_ranking_finish(&ranking, context, error);
}

GArray *terms_trending(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const TermsOptions *options, GError **error)
{
    Selection recent = *selection;
    recent.range = series_range(snapshot, selection->range);
    if (selection->range.from == TIME_NO_START && recent.range.from < recent.range.to)
        recent.range.from = recent.range.to - DAY_MS;
    TermRanking ranking;
    term_ranking_init(&ranking, options->limit);
    trending_find(context, snapshot, &recent, &ranking);
    return term_ranking_finish(&ranking, context, error);
}
