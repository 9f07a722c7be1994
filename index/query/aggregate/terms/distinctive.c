#include "index/query/aggregate/terms/distinctive.h"

#include "index/query/aggregate/count_collector.h"
#include "index/query/aggregate/terms/term_counter.h"

#include <math.h>

/* A term is distinctive only if it is this many times as common as in the rest. Long stories hold
 * more of every word, so a lesser difference may say no more than that the hits are long. */
#define EXCESS_MIN 2.0

bool distinctive_check(QueryContext *context, const Selection *selection)
{
    if (query_corpus(selection->query) == CORPUS_NGRAMS)
        query_context_fail(context, ERROR_USAGE,
                           "--sort distinctive compares stories, and this directory holds n-grams");
    else if (selection->query->root->kind == NODE_EVERYTHING)
        query_context_fail(
            context, ERROR_USAGE,
            "--sort distinctive needs a query, to compare its stories with the rest");
    return !context->failure;
}

static double share_term(double count, double total)
{
    return count > 0 ? count * log(count / total) : 0;
}

/* The log-likelihood that `count` of `total` stories hold a term, at the rate that fits best. */
static double log_likelihood(double count, double total)
{
    return share_term(count, total) + share_term(total - count, total);
}

/* `holding` is the number of stories in the total that hold the term. */
static bool score(TermCount *count, double holding, Tally tally)
{
    double hits = (double)count->hits;
    double rest = (double)(tally.total - tally.hits);
    if (rest == 0)
        return false;
    count->expected = (holding - hits) / rest * (double)tally.hits;
    count->score = log_likelihood(hits, (double)tally.hits) + log_likelihood(holding - hits, rest) -
                   log_likelihood(holding, (double)tally.total);
    return count->hits >= DISTINCTIVE_STORIES_MIN && hits >= EXCESS_MIN * count->expected;
}

void distinctive_score(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       TermRanking *ranking)
{
    Tally tally = {0};
    Aggregation counting = {&count_collector, &(bool){false}, snapshot, selection, SELECT_TOTALS};
    if (!aggregation_run(&counting, context, &tally))
        return;
    g_auto(TermCounter) counter = {0};
    term_counter_init(&counter);
    for (guint i = 0; i < ranking->counts->len && !context->failure; i++)
        term_counter_add(&counter, g_array_index(ranking->counts, TermCount, i).term, context);
    g_autoptr(Query) everything = query_parse("*", CORPUS_STORIES, NULL, NULL);
    if (!term_counter_run(&counter, context, snapshot,
                          &(Selection){everything, selection->where, selection->range}))
        return;
    for (guint i = 0; i < ranking->counts->len; i++) {
        TermCount *count = &g_array_index(ranking->counts, TermCount, i);
        int64_t holding = term_counter_result(&counter, i).hits;
        if (holding < count->hits || !score(count, (double)holding, tally))
            term_ranking_rename(ranking, i, NULL);
    }
}
