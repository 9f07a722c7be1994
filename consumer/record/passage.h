/* Finds a sentence in a text that may spell it with other markup, punctuation or letter case. It
 * must stay far cheaper than indexing that text, so only the likely places are compared word by
 * word. It may therefore miss a sentence, which is then stored twice, but never finds a false one.
 */
#pragma once

#include "base/slice.h"

#include <glib.h>

typedef struct {
    Slice text;      /* without markup, and without an ellipsis at its end */
    bool is_cut;     /* its last word may lack its end */
    size_t position; /* where in the searched text to look first; a find moves it on */
} Passage;

bool passage_find(Passage *passage, Slice text);

/* Whether `plain` has any letter or digit. */
bool passage_has_words(Slice plain);

/* The length of the first of `marks` that `text` starts with, or 0. They end with NULL. */
size_t passage_mark_length(Slice text, const char *const *marks);
