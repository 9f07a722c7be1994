/* The inside of a Query, for this folder only. A query is run in two steps:
 *
 *     text ──parser.c──▶ tree ──matcher.c──▶ the terms and forms of one segment
 *                                  ├─ stories.c   postings say which stories may match
 *                                  └─ spans.c     a story's codes say where, if anywhere
 */
#pragma once

#include "index/query/query.h"
#include "index/query/support/arena.h"

#include <stdatomic.h>

typedef enum {
    ATOM_TERM,    /* this very term */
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

/* What one token must be. */
typedef struct {
    AtomKind kind;
    Slice term;     /* folded; for ATOM_STEM, the stem */
    Slice spelling; /* if not empty, the token is spelled so, or fits that pattern */
    unsigned edits;
    uint32_t index; /* among the query's atoms */

    bool has_boundary_rules; /* whether any of the following is set */
    Join join;
    const char *between; /* symbols somewhere in the gap before it, as in AT&T; or NULL */
    const char *before;  /* symbols that touch it, as in $CAT and C++; or NULL */
    const char *after;
    bool starts_word; /* by the dictionary, in scripts without spaces */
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
    NODE_NEAR, /* also a phrase with slack, whose words are its children */
} QueryNodeKind;

typedef enum {
    FIELD_TITLE = 1 << 0,
    FIELD_BODY = 1 << 1,
    FIELD_BOTH = FIELD_TITLE | FIELD_BODY,
} TextFields;

typedef struct QueryNode QueryNode;

struct QueryNode {
    QueryNodeKind kind;
    const char *source; /* where it starts in the query's text */
    uint32_t index;     /* among the query's nodes */
    QueryNode **children;
    size_t child_count;

    Atom *atoms;
    size_t atom_count;
    TextFields fields;
    unsigned words; /* of a phrase, as spaces divide them */

    unsigned slop; /* NEAR: the other tokens that may stand among its children */
    bool ordered;

    int tone_sign;
    const QueryNode *subject; /* TONE: the AND whose words it judges; NULL for the whole story */

    /* tree_check works these out. */
    bool postings_only; /* postings alone decide it */
    bool has_words;     /* a match may mark words of the text */
    bool has_tone;
    bool all_terms; /* its candidates are the stories that hold each of some terms */
    size_t longest; /* tokens that a match can cover */
};

struct Query {
    atomic_int references;
    Arena arena; /* owns all the rest */
    const char *text;
    Corpus corpus;
    QueryNode *root;
    uint32_t node_count;
    uint32_t atom_count;
};
