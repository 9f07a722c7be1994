#include "index/query/aggregate/terms/phrases.h"

#include "base/sort.h"

/* The share of the stories with the first words that must have the whole phrase. */
#define STORY_SHARE_MIN 0.8

/* A phrase does not end before a word that follows it in this share of its own stories, because
 * that would cut a name in two. */
#define BOUND_SHARE_MIN 0.9

enum {
    /* A phrase must stand in this many differently worded clauses, so that the copies of one
     * sentence make none. Pieces of an unspaced name mean nothing apart, so they need fewer. */
    SPACED_WORDINGS_MIN = 3,
    UNSPACED_WORDINGS_MIN = 2,
    /* More words than this are a stock sentence, and no name. */
    SPACED_WORDS_MAX = 5,
};

/* A phrase and its occurrences. */
typedef struct {
    const Concordance *concordance;
    Phrase phrase;
    size_t wordings_min;
    /* The uint32_t position of its first word in each occurrence. Those of one story are together.
     */
    Buffer starts;
    Buffer entries; /* of SortEntry */
    Buffer spare;
} Growth;

/* A word beside the phrase. */
typedef struct {
    uint32_t ordinal;
    bool before;
    uint32_t stories;
} Neighbour;

static void growth_clear(Growth *growth)
{
    buffer_clear(&growth->starts);
    buffer_clear(&growth->entries);
    buffer_clear(&growth->spare);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Growth, growth_clear)

Phrase phrase_of_folded(const TermOrdinals *terms, const char *text)
{
    uint32_t word = count_table_find_text(&terms->table, slice_of(text));
    if (word != COUNT_TABLE_ABSENT)
        return (Phrase){{word}, 1};
    /* A word may itself hold spaces, since some ligatures fold to several words. */
    for (const char *space = strchr(text, ' '); space; space = strchr(space + 1, ' ')) {
        Phrase pair = {{count_table_find_text(&terms->table, (Slice){text, (size_t)(space - text)}),
                        count_table_find_text(&terms->table, slice_of(space + 1))},
                       2};
        if (pair.words[0] != COUNT_TABLE_ABSENT && pair.words[1] != COUNT_TABLE_ABSENT)
            return pair;
    }
    return (Phrase){0};
}

static bool is_unspaced(const TermOrdinals *terms, uint32_t ordinal)
{
    return word_is_unspaced(term_ordinals_text(terms, ordinal));
}

char *phrase_text(const TermOrdinals *terms, const Phrase *phrase)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < phrase->count; i++) {
        if (i > 0 &&
            !(is_unspaced(terms, phrase->words[i - 1]) && is_unspaced(terms, phrase->words[i])))
            g_string_append_c(text, ' ');
        Slice word = term_ordinals_shown(terms, phrase->words[i]);
        g_string_append_len(text, word.data, (gssize)word.length);
    }
    char *exact = g_strdup(text->str);
    g_string_free(text, true);
    return exact;
}

bool phrase_contains(const Phrase *whole, const Phrase *part)
{
    for (size_t i = 0; i + part->count <= whole->count; i++)
        if (memcmp(whole->words + i, part->words, part->count * sizeof *part->words) == 0)
            return true;
    return false;
}

bool phrase_is_token(const TermOrdinals *terms, const Phrase *phrase)
{
    return phrase->count == 1 && !word_is_characters(term_ordinals_text(terms, phrase->words[0]));
}

/* Returns the word beside an occurrence within its clause, or CONCORDANCE_END. */
static uint32_t word_beside(const Growth *growth, uint32_t start, bool before)
{
    const Concordance *concordance = growth->concordance;
    size_t linked = before ? start : start + growth->phrase.count;
    if (linked == concordance->length || concordance->words[linked].link == LINK_NONE)
        return CONCORDANCE_END;
    return concordance->words[linked - before].ordinal;
}

/* Adds the word to the phrase, and keeps the occurrences that have it there. */
static void extend(Growth *growth, uint32_t ordinal, bool before)
{
    uint32_t *starts = BUFFER_ITEMS(&growth->starts, uint32_t);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&growth->starts, uint32_t); i++)
        if (word_beside(growth, starts[i], before) == ordinal)
            starts[kept++] = starts[i] - before;
    growth->starts.length = kept * sizeof *starts;
    Phrase *phrase = &growth->phrase;
    if (before)
        memmove(phrase->words + 1, phrase->words, phrase->count * sizeof *phrase->words);
    phrase->words[before ? 0 : phrase->count] = ordinal;
    phrase->count++;
}

/* Finds the phrase's occurrences outside boilerplate, and returns how many stories have them. */
static uint32_t find_occurrences(Growth *growth, const Phrase *phrase, QueryContext *context)
{
    const Concordance *concordance = growth->concordance;
    growth->phrase = (Phrase){{phrase->words[0]}, 1};
    FOR_EACH_POSITION (concordance, phrase->words[0], position)
        if (!concordance_clause(concordance, position)->is_boilerplate)
            BUFFER_PUSH(&growth->starts, uint32_t, position);
    query_context_spend(context, growth->starts.length * WORK_STEP);
    for (size_t i = 1; i < phrase->count; i++)
        extend(growth, phrase->words[i], false);

    uint32_t stories = 0;
    uint32_t last_story = UINT32_MAX;
    for (size_t i = 0; i < BUFFER_COUNT(&growth->starts, uint32_t); i++) {
        uint32_t start = BUFFER_ITEMS(&growth->starts, uint32_t)[i];
        stories += concordance_clause(concordance, start)->story != last_story;
        last_story = concordance_clause(concordance, start)->story;
    }
    return stories;
}

/* Ordinals depend on the order of reading, so the text settles a tie. */
static bool is_commoner(const TermOrdinals *terms, Neighbour word, Neighbour other)
{
    if (word.stories != other.stories)
        return word.stories > other.stories;
    if (word.before != other.before)
        return word.before;
    return slice_compare(term_ordinals_text(terms, word.ordinal),
                         term_ordinals_text(terms, other.ordinal)) < 0;
}

/* Replaces `best` if a word on that side of the phrase is in more stories. */
static void find_neighbour(Growth *growth, bool before, Neighbour *best)
{
    growth->entries.length = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&growth->starts, uint32_t); i++) {
        uint32_t start = BUFFER_ITEMS(&growth->starts, uint32_t)[i];
        uint32_t ordinal = word_beside(growth, start, before);
        if (ordinal != CONCORDANCE_END)
            BUFFER_PUSH(
                &growth->entries, SortEntry,
                (SortEntry){ordinal, concordance_clause(growth->concordance, start)->story});
    }
    sort_entries(&growth->entries, &growth->spare);
    const SortEntry *entries = BUFFER_ITEMS(&growth->entries, SortEntry);
    Neighbour word = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&growth->entries, SortEntry); i++) {
        if (i == 0 || entries[i].key != entries[i - 1].key)
            word = (Neighbour){(uint32_t)entries[i].key, before, 1};
        else
            word.stories += entries[i].item != entries[i - 1].item;
        if (is_commoner(growth->concordance->terms, word, *best))
            *best = word;
    }
}

/* Whether the occurrences are in enough different wordings. With a neighbour, only those beside it
 * count. */
static bool is_worded_variously(const Growth *growth, const Neighbour *neighbour)
{
    uint32_t wordings[SPACED_WORDINGS_MIN];
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&growth->starts, uint32_t); i++) {
        uint32_t start = BUFFER_ITEMS(&growth->starts, uint32_t)[i];
        if (neighbour && word_beside(growth, start, neighbour->before) != neighbour->ordinal)
            continue;
        wordings[count] = concordance_clause(growth->concordance, start)->wording;
        size_t first = 0;
        while (wordings[first] != wordings[count])
            first++;
        count += first == count;
        if (count == growth->wordings_min)
            return true;
    }
    return false;
}

/* Whether the phrase may begin, or end, with its word number `index`. A function word may do so
 * only if a hyphen mostly ties it to the rest, as in `same-sex marriage`. */
static bool may_be_edge(const Growth *growth, size_t index, bool first)
{
    const TermOrdinals *terms = growth->concordance->terms;
    uint32_t ordinal = growth->phrase.words[index];
    WordKind kind = term_ordinals_kind(terms, ordinal);
    if (kind == WORD_CONTENT || (kind == WORD_LETTER && is_unspaced(terms, ordinal)))
        return true;
    if (kind == WORD_NUMBER && !first && growth->wordings_min == SPACED_WORDINGS_MIN)
        return true;
    size_t count = BUFFER_COUNT(&growth->starts, uint32_t);
    size_t hyphens = 0;
    for (size_t i = 0; i < count; i++) {
        size_t linked = BUFFER_ITEMS(&growth->starts, uint32_t)[i] + index + first;
        hyphens += growth->concordance->words[linked].link == LINK_HYPHEN;
    }
    return 2 * hyphens > count;
}

/* The words that the phrase grew from are content words, so they are never cut off. */
static Phrase trimmed(const Growth *growth)
{
    size_t begin = 0;
    size_t end = growth->phrase.count;
    while (end - begin > 1 && !may_be_edge(growth, begin, true))
        begin++;
    while (end - begin > 1 && !may_be_edge(growth, end - 1, false))
        end--;
    Phrase phrase = {.count = end - begin};
    memcpy(phrase.words, growth->phrase.words + begin, phrase.count * sizeof *phrase.words);
    return phrase;
}

/* Grows the phrase. Returns whether it stood in enough different wordings to tell. */
static bool grow(Phrase *phrase, const Concordance *concordance, QueryContext *context)
{
    bool unspaced = is_unspaced(concordance->terms, phrase->words[0]);
    g_auto(Growth) growth = {concordance, .wordings_min = unspaced ? UNSPACED_WORDINGS_MIN
                                                                   : SPACED_WORDINGS_MIN};
    uint32_t stories = find_occurrences(&growth, phrase, context);
    if (!is_worded_variously(&growth, NULL))
        return false;
    uint32_t remaining = stories;
    while (growth.phrase.count < PHRASE_WORDS_MAX) {
        Neighbour best = {0};
        find_neighbour(&growth, true, &best);
        find_neighbour(&growth, false, &best);
        if (best.stories < MIN(STORY_SHARE_MIN * stories, BOUND_SHARE_MIN * remaining) ||
            !is_worded_variously(&growth, &best))
            break;
        extend(&growth, best.ordinal, best.before);
        remaining = best.stories;
    }
    Phrase grown = trimmed(&growth);
    if (unspaced || grown.count <= SPACED_WORDS_MAX)
        *phrase = grown;
    return true;
}

/* Whether one of the pair's words is a piece of a phrase that lacks the other. */
static bool cuts_a_phrase(const Phrase *pair, const Concordance *concordance, QueryContext *context)
{
    for (size_t i = 0; i < pair->count; i++) {
        Phrase whole = {{pair->words[i]}, 1};
        grow(&whole, concordance, context);
        if (whole.count > 1 && !phrase_contains(&whole, pair))
            return true;
    }
    return false;
}

bool phrase_complete(Phrase *phrase, const Concordance *concordance, QueryContext *context)
{
    bool has_characters = false;
    for (size_t i = 0; i < phrase->count; i++) {
        if (concordance_is_boilerplate(concordance, phrase->words[i]))
            return false;
        has_characters |= is_unspaced(concordance->terms, phrase->words[i]);
    }
    if (phrase->count > 1 && has_characters)
        return !cuts_a_phrase(phrase, concordance, context) && grow(phrase, concordance, context);
    grow(phrase, concordance, context);
    return true;
}
