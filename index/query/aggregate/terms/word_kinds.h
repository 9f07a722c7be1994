/* Recognises stop words and calendar words, which say little about what the news is. */
#pragma once

#include "base/slice.h"

typedef enum {
    WORD_CONTENT,
    WORD_CALENDAR, /* a weekday, a month, `today`: always unusual when its time comes */
    WORD_FUNCTION, /* `the`, `的`, a bare number, a lone letter or character */
} WordKind;

/* `term` is folded. Any thread may call this. */
WordKind word_kind(Slice term);
