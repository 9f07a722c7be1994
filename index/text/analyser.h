/* The analyser, which stories and queries share. form.h defines piece, token, gap, form and term.
 * Any thread may call these functions, and all text must be valid UTF-8. Bulk text goes through
 * vocabulary.h, which caches the results. */
#pragma once

#include "index/record.h"
#include "index/text/form.h"

#include <glib.h>

enum {
    ANALYSER_VERSION = 2,
    ANALYSER_VERSION_BITS = 8,
};

/* Says which analyser made a segment's terms. Its low bits are ANALYSER_VERSION. The others are a
 * hash of what the build took from ICU: the version of Unicode, and transliterations.h. Two builds
 * make the same terms only if their stamps are equal. */
uint32_t analyser_stamp(void);

static inline uint32_t analyser_version_of(uint32_t stamp)
{
    return stamp & ((1U << ANALYSER_VERSION_BITS) - 1);
}

/* The pieces of `text` in order, as a new array of Slice that points into it. */
GArray *analyser_split(Slice text);

/* The FormFlags of one piece. */
uint8_t analyser_flags(Slice piece);

/* Appends `text` as a reader sees it (markup.h), folded (fold.h), and with its numbers written in
 * one way (number.h). Folding a token gives its term. Folding a gap gives the symbols in it. */
void analyser_fold(Slice text, GString *out);

/* Like analyser_fold, but drops only markup and invisible characters. The result is in composed
 * form (NFC). */
void analyser_spell(Slice text, GString *out);

/* Like analyser_spell, but in lower case. */
void analyser_spell_small(Slice text, GString *out);

/* A label's form is LABEL_MARK name LABEL_MARK value. Its term is the same with the value trimmed
 * and folded, so labels sort before all words. */
#define LABEL_MARK '\x01'
void analyser_label_term(Label label, GString *out);
Label analyser_label_of(Slice form_or_term);
