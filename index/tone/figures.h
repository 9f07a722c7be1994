/* Replaces numbers by classes. The network learns what kind of figure each is, roughly how large,
 * and whether it is above or below the previous comparable one. That is all that tells the news in
 * "profit was EUR 2.1 mn, compared to EUR 5.4 mn". */
#pragma once

#include "index/tone/tokens.h"

/* If a token's `term` is a number, with perhaps a currency before it and a unit after it, fills in
 * the piece's shape, value, exponent and traits. */
bool figure_read(TermTable english, Slice spelling, const char *term, Piece *piece);

/* Sets the rows of each token that is a figure. */
void figures_classify(const Piece *pieces, ToneTokens *tokens);
