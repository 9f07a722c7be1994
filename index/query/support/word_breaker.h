/* Finds the words of scripts that are written without spaces, by dictionary. One thread
 * uses a breaker at a time. */
#pragma once

#include "base/slice.h"

typedef struct WordBreaker WordBreaker;

/* Returns NULL if ICU lacks its data. */
WordBreaker *word_breaker_new(void);
void word_breaker_free(WordBreaker *breaker);

/* Finds the words of `text`, which word_breaker_next then returns in order. */
void word_breaker_start(WordBreaker *breaker, Slice text);

/* Returns the offset at which the next word ends, or the text's length if no word is left. */
size_t word_breaker_next(WordBreaker *breaker);
