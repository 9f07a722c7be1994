/* Characters that a language's readers take for the same, though Unicode's normal forms keep them
 * apart. A character's replacement never depends on its neighbours, so a part of a word folds as it
 * does within the word, and a query agrees with a story. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdbool.h>
#include <unicode/umachine.h>

/* Whether `text` is a single Chinese character. It need not be valid UTF-8. */
bool variant_is_one_han(Slice text);

/* The simplified form of a Chinese character. Any other character is returned as it is. */
UChar32 variant_simplified(UChar32 character);

/* Appends to `units`, an array of UChar, the usual spelling of a case-folded, composed character.
 */
void variant_append_usual(GArray *units, UChar32 character);
