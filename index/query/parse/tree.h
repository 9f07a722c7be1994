/* The syntax tree inside a Query, for index/query only. The parser builds it once. A Matcher then
 * binds it to the terms of one segment, where it is evaluated in two steps:
 *
 *     text ──parse/──▶ tree ──match/matcher.h──▶ the terms and forms of one segment
 *                                ├─ match/postings/   postings say which stories may match
 *                                └─ match/text/       a story's text says whether and where it does
 */
#pragma once

#include "index/query/query.h"
#include "index/query/support/arena.h"

#include <stdatomic.h>

typedef enum {
    ATOM_TERM,    /* exactly this term */
    ATOM_PATTERN, /* with `*` and `?` */
    ATOM_FUZZY,
    ATOM_STEM,
    ATOM_ANY, /* a lone `*` in a phrase, which has other atoms */
} AtomKind;

/* What may stand between a token and the one before it in its phrase. */
typedef enum {
    JOIN_ANYHOW,
    JOIN_TOUCHING, /* nothing visible */
    JOIN_APART,    /* something visible */
} Join;

/* An atom is what one token of the text must be in order to match. */
typedef struct {
    AtomKind kind;
    Slice term;     /* folded; for ATOM_STEM, the stem */
    Slice spelling; /* if not empty, the token is spelled so, or fits that pattern */
    unsigned edits;
    uint32_t index; /* its number among the query's atoms */

    bool has_boundary_rules; /* whether `join`, a symbol or a word edge must be checked */
    Join join;
    const char *between; /* symbols somewhere in the gap before it, as in AT&T; or NULL */
    const char *before;  /* symbols directly before it, as in $CAT; or NULL */
    const char *after;   /* symbols directly after it, as in C++; or NULL */
    /* In a script without spaces, these require the edge of a dictionary word before or after
     * it. */
    bool starts_word;
    bool ends_word;
} Atom;

typedef enum {
    NODE_EVERYTHING,
    NODE_PHRASE, /* consecutive tokens; a word is a phrase of one */
    NODE_LABEL,  /* its one atom is a label's term */
    NODE_TONE,
    NODE_NOT,
    NODE_AND,
    NODE_OR,
    NODE_NEAR, /* also a phrase with slop, whose words are its children */
    NODE_AT_LEAST,
    NODE_EXCEPT, /* it has two children, the left side and the right */
} QueryNodeKind;

typedef enum {
    FIELD_TITLE = 1 << 0,
    FIELD_LEAD = 1 << 1, /* the first two sentences of the body */
    FIELD_REST = 1 << 2, /* the rest of the body, which no query asks for without its lead */
    FIELD_BODY = FIELD_LEAD | FIELD_REST,
    FIELD_BOTH = FIELD_TITLE | FIELD_BODY,
} TextFields;

typedef struct QueryNode QueryNode;

struct QueryNode {
    QueryNodeKind kind;
    const char *source; /* where it starts in the query's text */
    uint32_t index;     /* its number among the query's nodes */
    QueryNode **children;
    size_t child_count;

    Atom *atoms;
    size_t atom_count;
    TextFields fields;
    unsigned words; /* how many words a phrase has, as spaces divide them */

    /* NEAR: how many other tokens may stand among its children */
    unsigned slop;
    bool ordered; /* NEAR: whether its children must come in order */

    unsigned at_least; /* AT_LEAST: how many matches its child must have */

    /* AND: it stands for filter(x). It has one child, whose words are no matches. */
    bool is_filter;

    int tone_sign; /* TONE: -1 for negative, 0 for neutral, 1 for positive */
    /* TONE: the AND whose words it applies to; NULL for the whole story */
    const QueryNode *subject;

    /* tree_check derives the remaining fields. */
    bool postings_only; /* whether postings decide it, without reading any text */
    bool has_words;     /* whether a match can cover words of the text, unlike a tag or a NOT */
    bool has_tone;
    bool all_terms; /* whether its candidates are an intersection of exact terms' postings */
    size_t longest; /* the most tokens that one match can cover */
};

/* Whether the node's matches are some of those of its first child. */
static inline bool node_narrows_child(const QueryNode *node)
{
    return node->kind == NODE_AT_LEAST || node->kind == NODE_EXCEPT;
}

struct Query {
    atomic_int references;
    Arena arena; /* owns the text, the nodes and the atoms */
    const char *text;
    Corpus corpus;
    QueryNode *root;
    uint32_t node_count;
    uint32_t atom_count;
};
