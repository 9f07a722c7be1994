/* Completes a word or a pair to the phrase in which the stories nearly always have it: `elon` to
 * `elon musk`, and the piece 斯堡 to 约翰内斯堡. The phrase grows by one neighbour at a time, for
 * as long as most of the stories that have the first words also have all of it. */
#pragma once

#include "index/query/aggregate/terms/concordance.h"

enum {
    PHRASE_WORDS_MAX = 12
};

typedef struct {
    uint32_t words[PHRASE_WORDS_MAX]; /* ordinals */
    size_t count;
} Phrase;

/* Reads a word of `terms`, or two with a space between them, in folded form. The phrase is empty
 * if `terms` lacks them, which takes a damaged segment. */
Phrase phrase_of_folded(const TermOrdinals *terms, const char *text);

/* Returns the phrase as it is shown, to g_free. In quotes, that is a query that finds it. */
char *phrase_text(const TermOrdinals *terms, const Phrase *phrase);

/* Whether the words of `part` stand in `whole` one after another. */
bool phrase_contains(const Phrase *whole, const Phrase *part);

/* Whether the stories that hold the phrase are just those that were counted for it as a word. That
 * is not so for several words, nor for characters that a query also finds within other words. */
bool phrase_is_token(const TermOrdinals *terms, const Phrase *phrase);

/* Completes the phrase. Returns false if it is not worth showing: if it is boilerplate, or a pair
 * in a script without spaces that may cut a name in two. */
bool phrase_complete(Phrase *phrase, const Concordance *concordance, QueryContext *context);
