#include "index/query/aggregate/terms/top.h"

#include "index/query/aggregate/terms/distinctive.h"
#include "index/query/aggregate/terms/top_collector.h"
#include "index/query/aggregate/terms/whole_terms.h"

/* The most hits that the word's whole term can have. */
static double hits_bound(const TermSource *source, uint32_t word, int64_t hits)
{
    if (phrase_is_token(source->terms, &(Phrase){{word}, 1}))
        return (double)hits;
    return source->concordance ? (double)(WHOLE_TERM_HITS_FACTOR * hits) : G_MAXDOUBLE;
}

/* A row of n-grams is whole as it is, so it is offered as it is shown. A word is offered in folded
 * form, with hits_bound as its score. */
static void offer_words(const TermSource *source, const TermsOptions *options, TermRanking *ranking)
{
    bool is_whole = query_corpus(source->selection->query) == CORPUS_NGRAMS;
    int64_t fewest = options->order == TERMS_DISTINCTIVE ? DISTINCTIVE_STORIES_MIN : 1;
    for (uint32_t word = 0; word < term_ordinals_count(source->terms); word++) {
        const WordCount *counted = term_ordinals_counts(source->terms, word);
        WordKind kind = term_ordinals_kind(source->terms, word);
        if (counted->hits < fewest ||
            !(kind == WORD_CONTENT || kind == WORD_CALENDAR || options->function_words))
            continue;
        TermCount count = {.hits = counted->hits,
                           .occurrences = counted->occurrences,
                           .score = is_whole ? 0 : hits_bound(source, word, counted->hits)};
        if (!term_ranking_admits(ranking, &count))
            continue;
        Slice text = (is_whole ? term_ordinals_shown : term_ordinals_text)(source->terms, word);
        count.term = g_strndup(text.data, text.length);
        if (!term_ranking_add(ranking, count, source->context))
            return;
    }
}

/* Ranks the whole terms of the best `wanted` words by their hits. Returns the most hits that the
 * term of any other word can have. */
static double rank_by_hits(const TermSource *source, const TermsOptions *options, size_t wanted,
                           TermRanking *ranking)
{
    term_ranking_restart(ranking, wanted);
    offer_words(source, options, ranking);
    whole_terms_make(source, ranking, NULL);
    GArray *counts = ranking->counts;
    bool is_full = wanted > 0 && counts->len == wanted;
    double bound = is_full ? g_array_index(counts, TermCount, wanted - 1).score : 0;
    for (guint i = 0; i < counts->len; i++)
        g_array_index(counts, TermCount, i).score = 0;
    term_ranking_sort(ranking);
    return bound;
}

static void rank_commonest(const TermSource *source, const TermsOptions *options,
                           TermRanking *ranking)
{
    size_t limit = options->limit;
    for (unsigned attempt = 0; !source->context->failure; attempt++) {
        double bound = rank_by_hits(source, options, whole_terms_wanted(limit, attempt), ranking);
        if (bound == 0 ||
            (ranking->counts->len >= limit &&
             (double)g_array_index(ranking->counts, TermCount, limit - 1).hits >= bound))
            return;
    }
}

void top_find(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
              const TermsOptions *options, TermRanking *ranking)
{
    bool is_ngrams = query_corpus(selection->query) == CORPUS_NGRAMS;
    bool is_distinctive = options->order == TERMS_DISTINCTIVE;
    if (is_distinctive && !distinctive_check(context, selection))
        return;
    bool completes = !is_ngrams && !options->function_words;
    size_t sampled_words = completes ? TOP_SAMPLED_WORDS : 0;
    g_auto(WordCounts) words = {0};
    g_auto(Concordance) concordance = {0};
    Aggregation counting = {&top_collector, &sampled_words, snapshot, selection, SELECT_HITS};
    if (!aggregation_run(&counting, context, &words) ||
        (completes &&
         !concordance_init(&concordance, &words.sample, &words.terms, selection->query, context)))
        return;
    TermSource source = {context, snapshot, selection, &words.terms,
                         completes ? &concordance : NULL};
    if (is_ngrams) {
        offer_words(&source, options, ranking);
    } else if (is_distinctive) {
        rank_by_hits(&source, options, 0, ranking);
        distinctive_score(context, snapshot, selection, ranking);
    } else {
        rank_commonest(&source, options, ranking);
    }
    ranking->limit = options->limit;
}
