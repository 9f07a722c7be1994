/* The words and pairs that are common enough in the recent period to trend. */
#pragma once

#include "index/query/aggregate/terms/term_reader.h"

enum {
    TRENDING_STORIES_MIN = 2, /* a term needs this many stories in which it is original */
    PAIR_ORDINAL_BITS = 32,
};

/* A story counts as original for a term if it uses the term in an original sentence. */
typedef struct {
    uint32_t first;  /* the ordinal of the word, or of a pair's first word */
    uint32_t second; /* the ordinal of a pair's second word; TERM_NONE for a single word */
    int64_t hits;
    int64_t recent_originals;
    int64_t baseline_originals;
} Candidate;

/* A candidate's number is its index in `list` plus 1, so that 0 stands for none. */
typedef struct {
    TermOrdinals terms;
    Buffer list;              /* of Candidate, with the pairs before the single words */
    uint32_t *word_numbers;   /* by ordinal */
    GHashTable *pair_numbers; /* by pair_key */
    /* These count the stories that have any original sentence. */
    int64_t recent_originals;
    int64_t baseline_originals;
} Candidates;

static inline void candidates_clear(Candidates *candidates)
{
    term_ordinals_clear(&candidates->terms);
    buffer_clear(&candidates->list);
    g_free(candidates->word_numbers);
    g_clear_pointer(&candidates->pair_numbers, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Candidates, candidates_clear)

static inline gpointer pair_key(uint32_t first, uint32_t second)
{
    return GSIZE_TO_POINTER((uint64_t)first << PAIR_ORDINAL_BITS | second);
}

static inline uint32_t pair_key_first(gconstpointer key)
{
    return (uint32_t)(GPOINTER_TO_SIZE(key) >> PAIR_ORDINAL_BITS);
}

static inline uint32_t pair_key_second(gconstpointer key)
{
    return (uint32_t)GPOINTER_TO_SIZE(key);
}

/* Whether a sentence's content word number `index` makes a pair with the word before it. */
static inline bool ends_pair(TermSequence sentence, size_t index)
{
    return index > 0 && sentence.words[index].follows &&
           sentence.words[index - 1].kind == WORD_CONTENT;
}
