/* Decides whether a text is in a language that the model can score. Each word gives evidence for or
 * against. Names give little, so an English headline full of foreign names is still scored. */
#pragma once

#include "index/tone/piece.h"

/* The evidence of a word whose shape and entry are known. */
int8_t language_evidence(const Piece *word, Slice spelling);

typedef struct {
    int evidence;
    int han_characters;
    int other_words;
    bool has_known_word;
} LanguageTally;

void language_tally_add(LanguageTally *tally, Pieces pieces);

/* The network that suits the text, if any does. */
static inline Language language_of(LanguageTally text)
{
    return text.han_characters > text.other_words ? LANGUAGE_CHINESE : LANGUAGE_ENGLISH;
}

/* Whether the story's evidence could change the answer of language_is_supported. */
bool language_is_doubtful(LanguageTally sentence);

bool language_is_supported(LanguageTally sentence, LanguageTally story);
