/* Finds the names in a sentence, from how the news spells each word and from this sentence's
 * capitals. The network sees ROW_NAME for all of them, so it cannot favour one over another. */
#pragma once

#include "index/tone/tokens.h"

/* Gives ROW_NAME to each name, and ROW_UNKNOWN to any other word that has no row. */
void names_mask(const Piece *pieces, ToneTokens *tokens);
