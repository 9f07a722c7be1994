/* Unicode normalisation through ICU. Text is valid UTF-8, without markup. */
#pragma once

#include <glib.h>

/* Both rewrite `text` from byte `from` on. */

/* Folds away case, width, Latin and Greek accents, optional vowel marks, invisible characters. */
void fold_for_matching(GString *text, size_t from);

/* Only composes, and drops invisible characters. */
void fold_for_spelling(GString *text, size_t from);
