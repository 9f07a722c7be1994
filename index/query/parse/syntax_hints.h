/* Recognises the syntax of other search engines, and characters that only look like operators.
 * Either would otherwise be read as words and punctuation, and the query would count the wrong
 * stories. Text in quotes is never checked, so quoting is the way to search for such a word. */
#pragma once

#include "base/slice.h"

/* Where an unquoted word stands in a query. */
typedef enum {
    PLACE_WORD = 1 << 0,        /* it is to be looked for in title or body */
    PLACE_BETWEEN = 1 << 1,     /* and it has an operand on each side, with no operator between */
    PLACE_VALUE = 1 << 2,       /* it is the value of a source or tag */
    PLACE_FIELD = 1 << 3,       /* it is the name before a colon */
    PLACE_IN_CAPITALS = 1 << 4, /* the query has no small letters, so capitals mark no operator */
    PLACE_IN_QUESTION = 1 << 5, /* the query starts as a question does */
} WordPlace;

/* The places that all words of a query share. */
unsigned syntax_places_of(const char *query);

/* Returns static advice on what to write instead, or NULL if the word is fine. `word` is not empty
 * and lies within the query's NUL-terminated text. `places` is a sum of WordPlace. */
const char *syntax_hint(Slice word, unsigned places);
