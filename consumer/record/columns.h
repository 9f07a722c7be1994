/* Reads a table that is written as JSON, with the names of its columns in one array and a row in
 * each item of another. Tushare replies so, as does pandas with orient="split". */
#pragma once

#include "consumer/record/decoder.h"

/* Passes each row to the sink as an object. Returns false if `reply` is no such table. */
bool columns_open(Decoder *decoder, const JsonNode *reply);
