/* Finds what a mistyped name was meant to be. */
#pragma once

#include <stddef.h>

/* Begin with (Suggestion){.typed = name}. It borrows the strings. */
typedef struct {
    const char *typed;
    const char *best; /* NULL until a candidate is close enough */
    size_t distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *candidate);

/* A new string: "; did you mean PREFIXbest?", or an empty one. */
char *suggestion_phrase(const Suggestion *suggestion, const char *prefix);
