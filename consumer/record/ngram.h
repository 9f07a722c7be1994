/* Rows of GDELT's Television News Ngrams: DATE STATION HOUR NGRAM COUNT and, from version 2, SHOW,
 * with tabs between them. */
#pragma once

#include "consumer/record/decoder.h"

/* Passes the row to the decoder's sink, as accepted or rejected. A header row is skipped. */
void ngram_read(Decoder *decoder, Slice row);
