/* Recognises the syntax of other search engines, and characters that only look like operators.
 * Either would otherwise be read as punctuation, and the query would count the wrong stories. */
#pragma once

#include "base/slice.h"

/* Returns static advice on what to write instead, or NULL if the word is fine. `word` is not empty
 * and lies within the query's NUL-terminated text. */
const char *syntax_hint(Slice word);
