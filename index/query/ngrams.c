#include "index/query/ngrams.h"

#include "index/query/aggregate/ngrams/ngram_collector.h"

bool ngrams_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  unsigned words, NgramVisitor visit, void *data, GError **error)
{
    if (words < 1 || words > NGRAM_WORDS_MAX) {
        query_context_fail(context, ERROR_USAGE, "an n-gram has 1 to %d words", NGRAM_WORDS_MAX);
        return query_context_finish(context, error);
    }
    NgramOutput output = {visit, data, false};
    Aggregation counting = {&ngram_collector, &words, snapshot, selection, SELECT_LISTING};
    aggregation_run_by_interval(&counting, context, NGRAM_SLOT_MS, &output, &output.done);
    return query_context_finish(context, error);
}
