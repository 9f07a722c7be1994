/* Finds the words of scripts that are written without spaces, by dictionary. One thread
 * uses a breaker at a time. */
#pragma once

#include "base/slice.h"

typedef struct Breaker Breaker;

/* NULL if ICU lacks its data. */
Breaker *breaker_new(void);
void breaker_free(Breaker *breaker);

/* Starts on a text. */
void breaker_start(Breaker *breaker, Slice text);

/* The offset at which the next word ends; the text's length once there is none. */
size_t breaker_next(Breaker *breaker);
