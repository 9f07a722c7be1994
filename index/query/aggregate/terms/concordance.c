#include "index/query/aggregate/terms/concordance.h"

enum {
    /* Boilerplate stands in at least this many stories, and in one story of this many. */
    BOILERPLATE_STORIES_MIN = 8,
    BOILERPLATE_RARITY_MAX = 100,
    /* A story's own text is in wordings that are this many times rarer than its boilerplate. It
     * must make up one word of this many. */
    OWN_TEXT_RARITY = 4,
    OWN_TEXT_SHARE = 4,
};

/* If more of a word's stories than this have it only in boilerplate, its count misleads. */
#define BOILERPLATE_WORD_SHARE 0.4

/* An odd number with well-mixed bits, for hashing a run of ordinals. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    uint32_t stories;
    uint32_t last_story; /* one more than the number of the last story that was counted */
} Wording;

/* Appends each phrase with spaces around its words. Characters that touch stay together. */
static void append_query_words(const QueryNode *node, GString *out)
{
    for (size_t i = 0; node->kind == NODE_PHRASE && i < node->atom_count; i++) {
        const Atom *atom = &node->atoms[i];
        g_string_append_printf(out, "%s%.*s", atom->join == JOIN_TOUCHING ? "" : " ",
                               (int)atom->term.length, atom->term.data);
    }
    g_string_append_c(out, ' ');
    for (size_t i = 0; node->kind != NODE_NOT && i < node->child_count; i++)
        append_query_words(node->children[i], out);
}

static bool is_in_query(const Concordance *concordance, uint32_t ordinal)
{
    Slice word = term_ordinals_text(concordance->terms, ordinal);
    const char *edge = word_is_unspaced(word) ? "" : " ";
    g_autofree char *sought = g_strdup_printf("%s%.*s%s", edge, (int)word.length, word.data, edge);
    return strstr(concordance->query_words->str, sought) != NULL;
}

/* Enters the words of the clause that starts at `begin`, and returns the hash of its wording. */
static uint64_t enter_clause(Concordance *concordance, uint32_t number, uint32_t begin)
{
    uint64_t hash = 0;
    uint32_t position = begin;
    do {
        uint32_t ordinal = concordance->words[position].ordinal;
        concordance->entries[position] =
            (ConcordanceEntry){concordance->last_positions[ordinal], number};
        concordance->last_positions[ordinal] = position;
        WordKind kind = term_ordinals_kind(concordance->terms, ordinal);
        if (kind != WORD_NUMBER && kind != WORD_CALENDAR) {
            hash = (hash + ordinal + 1) * HASH_MULTIPLIER;
            hash ^= hash >> (sizeof hash * CHAR_BIT / 2);
        }
    } while (++position < concordance->length && concordance->words[position].link != LINK_NONE);
    concordance->clauses[number].length = position - begin;
    return hash;
}

static bool enter_stories(Concordance *concordance, const TextSample *sample, CountTable *wordings,
                          QueryContext *context)
{
    uint32_t position = 0;
    uint32_t number = 0;
    for (uint32_t story = 0; position < concordance->length; story++) {
        size_t end = position + BUFFER_ITEMS(&sample->stories, SampledStory)[story].count;
        for (; position < end; position += concordance->clauses[number++].length) {
            Clause *clause = &concordance->clauses[number];
            clause->story = story;
            clause->wording = count_table_add_integer(
                wordings, enter_clause(concordance, number, position), context);
            if (!query_context_spend(context, WORK_STEP) || clause->wording == COUNT_TABLE_ABSENT)
                return false;
            Wording *wording = count_table_value(wordings, clause->wording);
            wording->stories += wording->last_story != story + 1;
            wording->last_story = story + 1;
        }
    }
    return true;
}

static uint32_t stories_with(const CountTable *wordings, const Clause *clause)
{
    return ((const Wording *)count_table_value(wordings, clause->wording))->stories;
}

/* Whether enough of the story is in wordings far rarer than one that `stories` stories have. */
static bool has_own_text(const Clause *clauses, size_t count, const CountTable *wordings,
                         uint32_t stories)
{
    size_t words = 0;
    size_t own_words = 0;
    for (size_t i = 0; i < count; i++) {
        words += clauses[i].length;
        if (OWN_TEXT_RARITY * stories_with(wordings, &clauses[i]) <= stories)
            own_words += clauses[i].length;
    }
    return OWN_TEXT_SHARE * own_words >= words;
}

/* Marks the clauses of one story. What holds for one clause holds for every commoner one, so most
 * need no test of their own. */
static void mark_story(Clause *clauses, size_t count, const CountTable *wordings, uint32_t fewest)
{
    uint32_t enough = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        uint32_t stories = stories_with(wordings, &clauses[i]);
        if (stories >= fewest && stories < enough) {
            if (has_own_text(clauses, count, wordings, stories))
                enough = stories;
            else
                fewest = stories + 1;
        }
        clauses[i].is_boilerplate = stories >= enough;
    }
}

static void mark_boilerplate(Clause *clauses, size_t count, const CountTable *wordings,
                             const TextSample *sample)
{
    size_t stories = BUFFER_COUNT(&sample->stories, SampledStory);
    uint32_t fewest = (uint32_t)MAX(BOILERPLATE_STORIES_MIN, stories / BOILERPLATE_RARITY_MAX);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && clauses[end].story == clauses[begin].story)
            end++;
        mark_story(clauses + begin, end - begin, wordings, fewest);
        SampledStory story = BUFFER_ITEMS(&sample->stories, SampledStory)[clauses[begin].story];
        clauses[begin].is_boilerplate &= clauses[begin].length != story.title_words;
    }
}

bool concordance_init(Concordance *concordance, const TextSample *sample, const TermOrdinals *terms,
                      const Query *query, QueryContext *context)
{
    *concordance = (Concordance){terms, BUFFER_ITEMS(&sample->words, SampledWord),
                                 (uint32_t)BUFFER_COUNT(&sample->words, SampledWord),
                                 .query_words = g_string_new(NULL)};
    append_query_words(query->root, concordance->query_words);
    size_t clauses = 0;
    for (uint32_t i = 0; i < concordance->length; i++)
        clauses += concordance->words[i].link == LINK_NONE;
    size_t ordinals = term_ordinals_count(terms);
    if (!query_context_reserve(context, &concordance->reservation,
                               ordinals * sizeof(uint32_t) + clauses * sizeof(Clause) +
                                   concordance->length * sizeof(ConcordanceEntry)))
        return false;
    concordance->last_positions = g_new(uint32_t, ordinals);
    for (size_t i = 0; i < ordinals; i++)
        concordance->last_positions[i] = CONCORDANCE_END;
    concordance->entries = g_new(ConcordanceEntry, concordance->length);
    concordance->clauses = g_new0(Clause, clauses);
    concordance->clause_count = clauses;

    g_auto(CountTable) wordings = {0};
    count_table_init(&wordings, sizeof(Wording));
    if (!enter_stories(concordance, sample, &wordings, context))
        return false;
    mark_boilerplate(concordance->clauses, clauses, &wordings, sample);
    return !context->failure;
}

void concordance_clear(Concordance *concordance)
{
    g_free(concordance->last_positions);
    g_free(concordance->entries);
    g_free(concordance->clauses);
    if (concordance->query_words)
        g_string_free(concordance->query_words, true);
    reservation_clear(&concordance->reservation);
}

void concordance_ignore_boilerplate(Concordance *concordance)
{
    for (size_t i = 0; i < concordance->clause_count; i++)
        concordance->clauses[i].is_boilerplate = false;
}

bool concordance_is_boilerplate(const Concordance *concordance, uint32_t ordinal)
{
    uint32_t stories = 0;
    uint32_t using_it = 0; /* the stories that have it outside boilerplate */
    uint32_t last_story = UINT32_MAX;
    uint32_t last_using = UINT32_MAX;
    FOR_EACH_POSITION (concordance, ordinal, position) {
        const Clause *clause = concordance_clause(concordance, position);
        stories += clause->story != last_story;
        last_story = clause->story;
        if (!clause->is_boilerplate) {
            using_it += clause->story != last_using;
            last_using = clause->story;
        }
    }
    return stories - using_it > BOILERPLATE_WORD_SHARE * stories &&
           !is_in_query(concordance, ordinal);
}
