#include "index/query/aggregate/trending/trending.h"

#include "index/query/aggregate/trending/baseline_collector.h"
#include "index/query/aggregate/trending/copies.h"
#include "index/query/aggregate/trending/recent_collector.h"
#include "index/text/analyser.h"

#include <math.h>

/* The baseline is this many times as long as the recent period. For a day, that has each weekday
 * once. */
enum {
    BASELINE_PERIODS = 7
};

/* A term trends only if it is this many times as common as expected. */
#define GROWTH_MIN 1.5

/* This is added to each term's count in the baseline, so that no expected rate is zero. */
#define UNSEEN_STORIES 0.5

typedef struct {
    uint32_t number;
    uint32_t first;  /* the ordinal of the word, or of a pair's first word */
    uint32_t second; /* the ordinal of a pair's second word; TERM_NONE for a single word */
    int64_t hits;
    int64_t recent_originals;
} Candidate;

/* Returns whether the candidate trends, and if so fills in all of `count` but its text. */
static bool score(const Candidates *candidates, const Candidate *candidate, TermCount *count)
{
    double seen = (double)candidate->recent_originals;
    double recent = (double)candidates->recent_originals;
    double baseline = (double)candidates->baseline_originals;
    double before = (double)BUFFER_ITEMS(&candidates->baseline_uses, int64_t)[candidate->number];
    /* With an empty baseline every term is new, and the commonest come first. */
    double expected = baseline > 0 ? (before + UNSEEN_STORIES) / baseline * recent : UNSEEN_STORIES;
    if (seen < GROWTH_MIN * expected)
        return false;
    *count = (TermCount){.hits = candidate->hits,
                         .expected = expected,
                         .score = seen * log(seen / expected) - (seen - expected)};
    return true;
}

static char *candidate_text(const TermOrdinals *terms, const Candidate *candidate)
{
    Slice first = term_ordinals_shown(terms, candidate->first);
    if (candidate->second == TERM_NONE)
        return g_strndup(first.data, first.length);
    Slice second = term_ordinals_shown(terms, candidate->second);
    bool hangul = g_unichar_get_script(g_utf8_get_char(second.data)) == G_UNICODE_SCRIPT_HANGUL;
    bool spaced = hangul || !((analyser_flags(first) | analyser_flags(second)) & FORM_CHARACTER);
    return g_strdup_printf("%.*s%s%.*s", (int)first.length, first.data, spaced ? " " : "",
                           (int)second.length, second.data);
}

/* Offers the candidate to the ranking if it trends, and returns whether it does. */
static bool rank(QueryContext *context, const Candidates *candidates, const Candidate *candidate,
                 TermRanking *ranking)
{
    TermCount count;
    if (!score(candidates, candidate, &count))
        return false;
    if (term_ranking_admits(ranking, &count)) {
        count.term = candidate_text(&candidates->terms, candidate);
        term_ranking_add(ranking, count, context);
    }
    return true;
}

/* A word is left out if every story that uses it has it in one trending pair, which says more. */
static void drop_if_covered(WordUsage *word, const Candidate *pair)
{
    if (word->hits == pair->hits)
        word->candidate = COUNT_TABLE_ABSENT;
}

static void rank_pairs(QueryContext *context, const Candidates *candidates, TermRanking *ranking)
{
    for (uint32_t i = 0; i < candidates->pairs.count && !context->failure; i++) {
        uint64_t key = count_table_integer(&candidates->pairs, i);
        const PairUsage *usage = count_table_value(&candidates->pairs, i);
        Candidate pair = {i, pair_key_first(key), pair_key_second(key), usage->hits,
                          usage->originals};
        if (rank(context, candidates, &pair, ranking)) {
            drop_if_covered(candidates_word(candidates, pair.first), &pair);
            drop_if_covered(candidates_word(candidates, pair.second), &pair);
        }
    }
}

static void rank_words(QueryContext *context, const Candidates *candidates, TermRanking *ranking)
{
    for (uint32_t i = 0; i < term_ordinals_count(&candidates->terms) && !context->failure; i++) {
        const WordUsage *usage = candidates_word(candidates, i);
        Candidate word = {usage->candidate, i, TERM_NONE, usage->hits, usage->originals};
        if (word.number != COUNT_TABLE_ABSENT)
            rank(context, candidates, &word, ranking);
    }
}

static void count_recent(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                         Candidates *candidates)
{
    g_auto(CountTable) first_parts = {0};
    copies_find_first_parts(context, snapshot, period, &first_parts);
    Aggregation counting = {&recent_collector, &first_parts, snapshot, period, SELECT_HITS};
    aggregation_run(&counting, context, candidates);
}

static void count_baseline(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                           Candidates *candidates)
{
    g_auto(CountTable) first_parts = {0};
    copies_find_first_parts(context, snapshot, period, &first_parts);
    BaselinePeriod parameters = {candidates, &first_parts};
    Aggregation counting = {&baseline_collector, &parameters, snapshot, period, SELECT_HITS};
    aggregation_run(&counting, context, candidates);
}

void trending_find(QueryContext *context, const Snapshot *snapshot, const Selection *recent,
                   TermRanking *ranking)
{
    g_auto(Candidates) candidates = {0};
    count_recent(context, snapshot, recent, &candidates);

    int64_t length = MAX(recent->range.to - recent->range.from, HOUR_MS);
    int64_t earliest = recent->range.from - MAX(BASELINE_PERIODS * length, WEEK_MS);
    Selection period = *recent;
    for (int64_t end = recent->range.from; end > earliest; end -= length) {
        period.range = (TimeRange){end - length, end};
        count_baseline(context, snapshot, &period, &candidates);
    }
    rank_pairs(context, &candidates, ranking);
    rank_words(context, &candidates, ranking);
}
