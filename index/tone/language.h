/* Whether a text is in a language that the model can judge. Each piece gives evidence for or
 * against; names give none, so a headline full of them is still read as English. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* The evidence of a token, given what the model says of its term (NULL if it has no entry). */
int language_evidence(Slice spelling, const int8_t *listed);

/* Whether to judge a sentence. Its story settles doubtful cases only. */
bool language_is_judged(int64_t sentence_evidence, int64_t story_evidence);
