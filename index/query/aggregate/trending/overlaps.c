#include "index/query/aggregate/trending/overlaps.h"

/* A term that lies within a better one, or overlaps it, stays only if it is in more than this many
 * times as many stories. It is then mostly about something else. */
enum {
    OTHER_USE_FACTOR = 3
};

/* Whether the last words of `first` are the first words of `second`. */
static bool runs_into(const Phrase *first, const Phrase *second)
{
    for (size_t shared = 1; shared <= MIN(first->count, second->count); shared++)
        if (memcmp(first->words + first->count - shared, second->words,
                   shared * sizeof *second->words) == 0)
            return true;
    return false;
}

static bool repeats(const TermRanking *ranking, const Phrase *phrases, guint place, guint better)
{
    const Phrase *own = &phrases[place];
    const Phrase *other = &phrases[better];
    if (phrase_contains(own, other))
        return true;
    return (phrase_contains(other, own) || runs_into(own, other) || runs_into(other, own)) &&
           g_array_index(ranking->counts, TermCount, place).hits <=
               OTHER_USE_FACTOR * g_array_index(ranking->counts, TermCount, better).hits;
}

/* One use of a word by a term that stays. Uses are numbered from 1. */
typedef struct {
    guint place;
    guint earlier; /* the word's use before this one, or 0 */
} WordUse;

typedef struct {
    CountTable last_uses; /* from an ordinal to the guint number of its last use */
    Buffer uses;          /* of WordUse */
    Reservation reservation;
} KeptWords;

static bool repeats_any(const KeptWords *kept, const TermRanking *ranking, const Phrase *phrases,
                        guint place, QueryContext *context)
{
    for (size_t i = 0; i < phrases[place].count; i++) {
        uint32_t word = count_table_find_integer(&kept->last_uses, phrases[place].words[i]);
        guint number =
            word == COUNT_TABLE_ABSENT ? 0 : *(guint *)count_table_value(&kept->last_uses, word);
        while (number > 0 && query_context_spend(context, WORK_STEP)) {
            WordUse use = BUFFER_ITEMS(&kept->uses, WordUse)[number - 1];
            if (repeats(ranking, phrases, place, use.place))
                return true;
            number = use.earlier;
        }
    }
    return false;
}

static void keep(KeptWords *kept, const Phrase *phrase, guint place, QueryContext *context)
{
    for (size_t i = 0; i < phrase->count; i++) {
        uint32_t word = count_table_add_integer(&kept->last_uses, phrase->words[i], context);
        if (word == COUNT_TABLE_ABSENT)
            return;
        guint *last = count_table_value(&kept->last_uses, word);
        BUFFER_PUSH(&kept->uses, WordUse, (WordUse){place, *last});
        *last = (guint)BUFFER_COUNT(&kept->uses, WordUse);
    }
    query_context_reserve(context, &kept->reservation, buffer_footprint(kept->uses.length));
}

void overlaps_drop(TermRanking *ranking, const Phrase *phrases, QueryContext *context)
{
    KeptWords kept = {0};
    count_table_init(&kept.last_uses, sizeof(guint));
    for (guint i = 0; i < ranking->counts->len && !context->failure; i++) {
        if (!g_array_index(ranking->counts, TermCount, i).term)
            continue;
        if (repeats_any(&kept, ranking, phrases, i, context))
            term_ranking_rename(ranking, i, NULL);
        else
            keep(&kept, &phrases[i], i, context);
    }
    count_table_clear(&kept.last_uses);
    buffer_clear(&kept.uses);
    reservation_clear(&kept.reservation);
}
