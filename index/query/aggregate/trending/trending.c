#include "index/query/aggregate/trending/trending.h"

#include "index/query/aggregate/trending/baseline_collector.h"
#include "index/query/aggregate/trending/copies.h"
#include "index/query/aggregate/trending/recent_collector.h"
#include "index/query/terms.h"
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

/* Returns whether the candidate trends, and if so fills in all of `count` but its text. */
static bool score(const Candidates *candidates, const Candidate *candidate, TermCount *count)
{
    double seen = (double)candidate->recent_originals;
    double recent = (double)candidates->recent_originals;
    double baseline = (double)candidates->baseline_originals;
    /* With an empty baseline every term is new, and the commonest come first. */
    double expected =
        baseline > 0 ? ((double)candidate->baseline_originals + UNSEEN_STORIES) / baseline * recent
                     : UNSEEN_STORIES;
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

/* A word is left out if every story that uses it has it in one trending pair, which says more. */
static void drop_if_covered(Candidates *candidates, uint32_t word, const Candidate *pair)
{
    uint32_t number = candidates->word_numbers[word];
    if (number && BUFFER_ITEMS(&candidates->list, Candidate)[number - 1].hits == pair->hits)
        candidates->word_numbers[word] = 0;
}

static void list_trending(Candidates *candidates, GArray *counts)
{
    for (size_t i = 0; i < BUFFER_COUNT(&candidates->list, Candidate); i++) {
        const Candidate *candidate = &BUFFER_ITEMS(&candidates->list, Candidate)[i];
        bool is_pair = candidate->second != TERM_NONE;
        TermCount count;
        if ((!is_pair && !candidates->word_numbers[candidate->first]) ||
            !score(candidates, candidate, &count))
            continue;
        count.term = candidate_text(&candidates->terms, candidate);
        g_array_append_val(counts, count);
        if (is_pair) {
            drop_if_covered(candidates, candidate->first, candidate);
            drop_if_covered(candidates, candidate->second, candidate);
        }
    }
}

static void count_recent(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                         Candidates *candidates)
{
    g_autoptr(GHashTable) first_parts = copies_find_first_parts(context, snapshot, period);
    Aggregation counting = {&recent_collector, first_parts, snapshot, period, SELECT_HITS};
    aggregation_run(&counting, context, candidates);
}

static void count_baseline(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                           Candidates *candidates)
{
    g_autoptr(GHashTable) first_parts = copies_find_first_parts(context, snapshot, period);
    BaselinePeriod parameters = {candidates, first_parts};
    Aggregation counting = {&baseline_collector, &parameters, snapshot, period, SELECT_HITS};
    aggregation_run(&counting, context, candidates);
}

void trending_find(QueryContext *context, const Snapshot *snapshot, const Selection *recent,
                   GArray *counts)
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
    if (!context->failure)
        list_trending(&candidates, counts);
}
