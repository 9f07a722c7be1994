#include "index/query/aggregate/trending/trending.h"

#include "index/query/aggregate/terms/whole_terms.h"
#include "index/query/aggregate/trending/baseline.h"
#include "index/query/aggregate/trending/overlaps.h"
#include "index/query/aggregate/trending/recent.h"

#include <math.h>

/* A term trends only if it is this many times as common as expected. */
#define GROWTH_MIN 1.5

/* This is added to each term's count in the baseline, so that no expected rate is zero. */
#define UNSEEN_STORIES 0.5

/* A name of two words that the baseline lacks is probably new. An ordinary word such as `dry` is
 * probably absent by chance, so more is added to its count. Other terms lie between the two. */
#define UNSEEN_STORIES_OF_NAME 1.0
#define UNSEEN_STORIES_OF_ORDINARY_PAIR 1.5
#define UNSEEN_STORIES_OF_ORDINARY_WORD 4.0

/* A trending pair stands for one of its words if it is in this share of the word's stories. */
#define COVERED_SHARE 0.6

typedef struct {
    uint32_t number; /* its index in Candidates.baseline_uses */
    uint32_t first;  /* the ordinal of the word, or of a pair's first word */
    uint32_t second; /* the ordinal of a pair's second word; TERM_NONE for a single word */
    int64_t hits;
    int64_t recent_originals;
} Candidate;

static double unseen_stories(const Candidates *candidates, const Candidate *candidate)
{
    bool is_ordinary = candidates_word(candidates, candidate->first)->is_ordinary;
    if (candidate->second == TERM_NONE)
        return is_ordinary ? UNSEEN_STORIES_OF_ORDINARY_WORD : UNSEEN_STORIES_OF_NAME;
    return is_ordinary || candidates_word(candidates, candidate->second)->is_ordinary
               ? UNSEEN_STORIES_OF_ORDINARY_PAIR
               : UNSEEN_STORIES;
}

/* Returns whether the candidate trends, and if so fills in all of `count` but its text. */
static bool score(const Candidates *candidates, const Candidate *candidate, TermCount *count)
{
    double seen = (double)candidate->recent_originals;
    double recent = (double)candidates->recent_originals;
    double baseline = (double)candidates->baseline_originals;
    double before = (double)BUFFER_ITEMS(&candidates->baseline_uses, int64_t)[candidate->number];
    /* With an empty baseline every term is new, and the commonest come first. */
    double expected = UNSEEN_STORIES;
    /* In a thin baseline, the addition counts for no more than it would in a full one. */
    if (baseline > 0)
        expected = (before + UNSEEN_STORIES) / baseline * recent +
                   (unseen_stories(candidates, candidate) - UNSEEN_STORIES) *
                       MIN(recent / baseline, 1.0 / BASELINE_PERIODS);
    if (seen < GROWTH_MIN * expected)
        return false;
    *count = (TermCount){.hits = candidate->hits,
                         .expected = expected,
                         .score = seen * log(seen / expected) - (seen - expected)};
    return true;
}

/* Writes the candidate as phrase_of_folded reads it. A row of n-grams is whole as it is, so it is
 * written as it is shown. */
static char *candidate_text(const TermSource *source, const Candidate *candidate)
{
    bool is_whole = query_corpus(source->selection->query) == CORPUS_NGRAMS;
    Slice first =
        (is_whole ? term_ordinals_shown : term_ordinals_text)(source->terms, candidate->first);
    if (candidate->second == TERM_NONE)
        return g_strndup(first.data, first.length);
    Slice second = term_ordinals_text(source->terms, candidate->second);
    return g_strdup_printf("%.*s %.*s", (int)first.length, first.data, (int)second.length,
                           second.data);
}

/* Offers the candidate to the ranking if it trends, and returns whether it does. */
static bool rank(const TermSource *source, const Candidates *candidates, const Candidate *candidate,
                 TermRanking *ranking)
{
    TermCount count;
    if (!score(candidates, candidate, &count))
        return false;
    if (term_ranking_admits(ranking, &count)) {
        count.term = candidate_text(source, candidate);
        term_ranking_add(ranking, count, source->context);
    }
    return true;
}

/* A word is left out if most stories that use it have it in one trending pair, which says more. A
 * pair in an unspaced script may yet turn out to cut a name in two, so it stands for no word. */
static void drop_covered_words(const Candidates *candidates, const Candidate *pair)
{
    const uint32_t ordinals[] = {pair->first, pair->second};
    for (size_t i = 0; i < G_N_ELEMENTS(ordinals); i++)
        if (word_is_unspaced(term_ordinals_text(&candidates->terms, ordinals[i])))
            return;
    for (size_t i = 0; i < G_N_ELEMENTS(ordinals); i++) {
        WordUsage *word = candidates_word(candidates, ordinals[i]);
        if ((double)pair->recent_originals >= COVERED_SHARE * (double)word->originals)
            word->is_candidate = false;
    }
}

static void rank_pairs(const TermSource *source, const Candidates *candidates, TermRanking *ranking)
{
    for (uint32_t i = 0; i < candidates->pairs.count && !source->context->failure; i++) {
        uint64_t key = count_table_integer(&candidates->pairs, i);
        const PairCounts *usage = BUFFER_ITEMS(&candidates->pair_counts, PairCounts) + i;
        Candidate pair = {i, pair_key_first(key), pair_key_second(key), usage->hits,
                          usage->originals};
        if (rank(source, candidates, &pair, ranking))
            drop_covered_words(candidates, &pair);
    }
}

static void rank_words(const TermSource *source, const Candidates *candidates, TermRanking *ranking)
{
    for (uint32_t i = 0; i < term_ordinals_count(&candidates->terms) && !source->context->failure;
         i++) {
        const WordUsage *usage = candidates_word(candidates, i);
        Candidate word = {candidates->pairs.count + i, i, TERM_NONE, usage->hits, usage->originals};
        if (usage->is_candidate)
            rank(source, candidates, &word, ranking);
    }
}

/* Ranks the whole terms of the best `wanted` candidates. Returns the highest score that any other
 * candidate can have, or -1 if there is none. */
static double rank_whole_terms(const TermSource *source, const Candidates *candidates,
                               size_t wanted, TermRanking *ranking)
{
    term_ranking_restart(ranking, wanted);
    rank_pairs(source, candidates, ranking);
    rank_words(source, candidates, ranking);
    term_ranking_sort(ranking);
    guint count = ranking->counts->len;
    double bound = wanted > 0 && count == wanted
                       ? g_array_index(ranking->counts, TermCount, count - 1).score
                       : -1;
    g_auto(Reservation) reservation = {0};
    if (!query_context_reserve(source->context, &reservation, count * sizeof(Phrase)))
        return bound;
    g_autoptr(GArray) phrases = g_array_sized_new(false, false, sizeof(Phrase), count);
    whole_terms_make(source, ranking, phrases);
    overlaps_drop(ranking, (const Phrase *)(void *)phrases->data, source->context);
    term_ranking_sort(ranking);
    return bound;
}

static void rank_candidates(TermSource source, const Candidates *candidates, TermRanking *ranking)
{
    if (query_corpus(source.selection->query) == CORPUS_NGRAMS) {
        rank_words(&source, candidates, ranking);
        return;
    }
    g_auto(Concordance) concordance = {0};
    if (!concordance_init(&concordance, &candidates->sample, source.terms, source.selection->query,
                          source.context))
        return;
    /* With a baseline, standing boilerplate does not trend. A wording that is both new and in many
     * stories may well be the news, as in "Volcano erupts: …". */
    if (candidates->baseline_originals > 0)
        concordance_ignore_boilerplate(&concordance);
    source.concordance = &concordance;
    size_t limit = ranking->limit;
    for (unsigned attempt = 0; !source.context->failure; attempt++) {
        double bound =
            rank_whole_terms(&source, candidates, whole_terms_wanted(limit, attempt), ranking);
        if (bound < 0 || (ranking->counts->len >= limit &&
                          g_array_index(ranking->counts, TermCount, limit - 1).score >= bound))
            break;
    }
    ranking->limit = limit;
}

void trending_find(QueryContext *context, const Snapshot *snapshot, const Selection *recent,
                   TermRanking *ranking)
{
    g_auto(Candidates) candidates = {0};
    recent_count(context, snapshot, recent, &candidates);
    baseline_count(context, snapshot, recent, &candidates);
    if (!context->failure)
        rank_candidates((TermSource){context, snapshot, recent, .terms = &candidates.terms},
                        &candidates, ranking);
}
