/* Decides whether a text is in a language that the model can score. Each token gives positive or
 * negative evidence. Names give none, so an English headline full of foreign names is still
 * scored. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* Returns a token's evidence. `listed` points to the model's TRAIT_LANGUAGE for its term, or is
 * NULL if the model has no entry. */
int language_evidence(Slice spelling, const int8_t *listed);

/* Whether to score a sentence. The story's evidence is capped, so it decides only doubtful
 * cases. */
bool language_is_supported(int64_t sentence_evidence, int64_t story_evidence);
