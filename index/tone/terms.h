/* How the tone model names the pieces of a text. Scoring, lexicons and training share this. */
#pragma once

#include "index/text/vocabulary.h"

/* A token's term, with every number as "0", or the one mark that stands for a gap. It is valid
 * until the vocabulary next grows. */
Slice tone_term(const Vocabulary *vocabulary, uint32_t form);

uint32_t tone_term_hash(Slice term);

/* Cuts a plain text into `forms` and sentence `ends`, both uint32_t and empty at first. */
void tone_read_text(Vocabulary *vocabulary, Slice text, Buffer *forms, Buffer *ends);
