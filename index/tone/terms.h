/* Maps the pieces of a text to the terms of the tone model. Scoring, lexicons and training all use
 * this. */
#pragma once

#include "index/text/vocabulary.h"

/* Returns a token's term, with "0" for every number. For a gap, returns one punctuation mark that
 * represents it. The result is valid until the vocabulary next grows. */
Slice tone_term(const Vocabulary *vocabulary, uint32_t form);

uint32_t tone_term_hash(Slice term);

/* Splits a plain text into `forms` and the `ends` of its sentences. Both hold uint32_t, and must be
 * empty on entry. */
void tone_read_text(Vocabulary *vocabulary, Slice text, Buffer *forms, Buffer *ends);
