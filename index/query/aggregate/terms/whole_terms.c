#include "index/query/aggregate/terms/whole_terms.h"

#include "index/query/aggregate/terms/term_counter.h"
#include "index/query/limits.h"

enum {
    /* The first attempt takes this many for each term that is wanted, and this many more. */
    TRIED_PER_TERM = 3,
    TRIED_BESIDES = 16,
    /* Each further attempt takes this many times as many. */
    TRIED_GROWTH = 8,
};

size_t whole_terms_wanted(size_t limit, unsigned attempt)
{
    size_t wanted = TRIED_PER_TERM * MIN(limit, LIMIT_COUNTED_TERMS) + TRIED_BESIDES;
    for (unsigned i = 0; i < attempt; i++)
        wanted *= TRIED_GROWTH;
    return limit == 0 ? 0 : wanted;
}

/* `counted` has the place in the ranking of each of the counter's terms. */
static void take_counts(const TermSource *source, const TermCounter *counter, const GArray *counted,
                        TermRanking *ranking)
{
    for (guint i = 0; i < counted->len; i++) {
        guint place = g_array_index(counted, guint, i);
        TermCount *count = &g_array_index(ranking->counts, TermCount, place);
        TermFrequency exact = term_counter_result(counter, i);
        if (exact.hits == 0 ||
            (source->concordance && exact.hits > WHOLE_TERM_HITS_FACTOR * count->hits))
            term_ranking_rename(ranking, place, NULL);
        count->hits = exact.hits;
        count->occurrences = count->occurrences > 0 ? exact.occurrences : 0;
    }
}

void whole_terms_make(const TermSource *source, TermRanking *ranking, GArray *phrases)
{
    QueryContext *context = source->context;
    g_auto(TermCounter) counter = {0};
    term_counter_init(&counter);
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(guint));
    term_ranking_sort(ranking);
    for (guint i = 0; i < ranking->counts->len && !context->failure; i++) {
        Phrase phrase =
            phrase_of_folded(source->terms, g_array_index(ranking->counts, TermCount, i).term);
        bool shown = phrase.count > 0 && (!source->concordance ||
                                          phrase_complete(&phrase, source->concordance, context));
        char *text = shown ? phrase_text(source->terms, &phrase) : NULL;
        term_ranking_rename(ranking, i, text);
        if (phrases)
            g_array_append_val(phrases, phrase);
        if (shown && !phrase_is_token(source->terms, &phrase)) {
            term_counter_add(&counter, text, context);
            g_array_append_val(counted, i);
        }
    }
    if (term_counter_run(&counter, context, source->snapshot, source->selection))
        take_counts(source, &counter, counted, ranking);
}
