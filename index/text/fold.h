/* Unicode normalisation through ICU. Text is valid UTF-8, without markup. */
#pragma once

#include <glib.h>

/* Rewrites `text` from byte `from` on, folding away case, width, Latin and Greek accents, optional
 * vowel marks, invisible characters and the variants of variants.h. */
void fold_for_matching(GString *text, size_t from);

/* Rewrites `text` from byte `from` on in composed form (NFC), without invisible characters. */
void fold_for_spelling(GString *text, size_t from);
