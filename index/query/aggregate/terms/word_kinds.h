/* Recognises stop words and calendar words, which say little about what the news is. */
#pragma once

#include "base/slice.h"

typedef enum {
    WORD_CONTENT,
    WORD_CALENDAR, /* a weekday, a month, `today`: always unusual when its time comes */
    WORD_FUNCTION, /* `the`, `的` */
    WORD_NUMBER,   /* `2.5`, `第十五` */
    WORD_LETTER,   /* a lone letter or character that is no function word */
} WordKind;

/* `term` is folded. Any thread may call this. */
WordKind word_kind(Slice term);

/* Whether a folded word is of a script in which each character is a token. */
bool word_is_characters(Slice term);

/* Whether it is, and the script puts no spaces between words either, as Korean does. */
bool word_is_unspaced(Slice term);
