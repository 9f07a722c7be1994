#include "index/query/aggregate/terms/term_ranking.h"

enum {
    /* This many terms may gather, beyond twice those wanted, before the worst are dropped. */
    SURPLUS = 1024,
    /* What a term costs beside its text and its TermCount, for malloc and for the sort. */
    TERM_OVERHEAD_BYTES = 48,
};

static void clear_count(gpointer count)
{
    g_free(((TermCount *)count)->term);
}

void term_ranking_init(TermRanking *ranking, size_t limit)
{
    *ranking = (TermRanking){.limit = limit, .cutoff.score = -G_MAXDOUBLE};
    ranking->counts = g_array_new(false, false, sizeof(TermCount));
    g_array_set_clear_func(ranking->counts, clear_count);
}

static int compare_numbers(const TermCount *left, const TermCount *right)
{
    if (left->score != right->score)
        return left->score > right->score ? -1 : 1;
    if (left->hits != right->hits)
        return left->hits > right->hits ? -1 : 1;
    return (left->occurrences < right->occurrences) - (left->occurrences > right->occurrences);
}

static int compare_counts(gconstpointer a, gconstpointer b)
{
    int order = compare_numbers(a, b);
    return order ? order : strcmp(((const TermCount *)a)->term, ((const TermCount *)b)->term);
}

void term_ranking_rename(TermRanking *ranking, guint place, char *term)
{
    TermCount *count = &g_array_index(ranking->counts, TermCount, place);
    ranking->text_bytes -= count->term ? strlen(count->term) : 0;
    ranking->text_bytes += term ? strlen(term) : 0;
    g_free(count->term);
    count->term = term;
}

void term_ranking_restart(TermRanking *ranking, size_t limit)
{
    g_array_set_size(ranking->counts, 0);
    ranking->limit = limit;
    ranking->cutoff = (TermCount){.score = -G_MAXDOUBLE};
    ranking->text_bytes = 0;
}

static void drop_unnamed(GArray *counts)
{
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++) {
        TermCount count = g_array_index(counts, TermCount, i);
        g_array_index(counts, TermCount, i).term = NULL;
        if (count.term)
            g_array_index(counts, TermCount, kept++) = count;
    }
    g_array_set_size(counts, kept);
}

void term_ranking_sort(TermRanking *ranking)
{
    GArray *counts = ranking->counts;
    drop_unnamed(counts);
    g_array_sort(counts, compare_counts);
    for (guint i = 1; i < counts->len; i++)
        if (compare_counts(&g_array_index(counts, TermCount, i - 1),
                           &g_array_index(counts, TermCount, i)) == 0)
            term_ranking_rename(ranking, i - 1, NULL);
    drop_unnamed(counts);
    if (ranking->limit == 0 || counts->len <= ranking->limit)
        return;
    for (size_t i = ranking->limit; i < counts->len; i++)
        ranking->text_bytes -= strlen(g_array_index(counts, TermCount, i).term);
    g_array_set_size(counts, (guint)ranking->limit);
    ranking->cutoff = g_array_index(counts, TermCount, counts->len - 1);
    ranking->cutoff.term = NULL;
}

bool term_ranking_admits(const TermRanking *ranking, const TermCount *count)
{
    return compare_numbers(count, &ranking->cutoff) <= 0;
}

bool term_ranking_add(TermRanking *ranking, TermCount count, QueryContext *context)
{
    ranking->text_bytes += strlen(count.term);
    size_t held = g_array_append_val(ranking->counts, count)->len;
    if (!query_context_reserve(context, &ranking->reservation,
                               held * (sizeof count + TERM_OVERHEAD_BYTES) + ranking->text_bytes))
        return false;
    if (ranking->limit > 0 && held > SURPLUS && (held - SURPLUS) / 2 > ranking->limit)
        term_ranking_sort(ranking);
    return query_context_spend(context, WORK_STEP);
}

GArray *term_ranking_finish(TermRanking *ranking, QueryContext *context, GError **error)
{
    if (query_context_finish(context, error))
        term_ranking_sort(ranking);
    else
        g_clear_pointer(&ranking->counts, g_array_unref);
    return g_steal_pointer(&ranking->counts);
}
