/* The analyser, which stories and queries share. form.h defines piece, token, gap, form and term.
 * Any thread may call these functions, and all text must be valid UTF-8. Bulk text goes through
 * vocabulary.h, which caches the results. */
#pragma once

#include "index/record.h"
#include "index/text/form.h"

#include <glib.h>

enum {
    ANALYSER_VERSION = 1
};

/* The pieces of `text` in order, as a new array of Slice that points into it. */
GArray *analyser_split(Slice text);

/* The FormFlags of one piece. */
uint8_t analyser_flags(Slice piece);

/* Appends `text` with entities decoded, tags dropped, and case, width, Latin accents, optional
 * vowel marks and invisible characters folded away. Folding a token gives its term. Folding a gap
 * gives the symbols in it. */
void analyser_fold(Slice text, GString *out);

/* Like analyser_fold, but keeps case, width and accents. The result is in composed form (NFC). */
void analyser_spell(Slice text, GString *out);

/* A label's form is LABEL_MARK name LABEL_MARK value. Its term is the same with the value trimmed
 * and folded, so labels sort before all words. */
#define LABEL_MARK '\x01'
void analyser_label_term(Label label, GString *out);
Label analyser_label_of(Slice form_or_term);
