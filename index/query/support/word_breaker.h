/* Finds the words of scripts that are written without spaces, by dictionary. One thread
 * uses a breaker at a time. */
#pragma once

#include "base/slice.h"

typedef struct WordBreaker WordBreaker;

/* NULL if ICU lacks its data. */
WordBreaker *word_breaker_new(void);
void word_breaker_free(WordBreaker *breaker);

/* Starts on a text. */
void word_breaker_start(WordBreaker *breaker, Slice text);

/* The offset at which the next word ends; the text's length once there is none. */
size_t word_breaker_next(WordBreaker *breaker);
