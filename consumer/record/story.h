/* Makes a Record of a parsed object. */
#pragma once

#include "consumer/record/decoder.h"

/* The decoder's fields are those of `object`. `flags` are RecordFlags beyond the decoder's own. The
 * record borrows from the decoder until it reads the next. False if it is refused. */
bool story_read(Decoder *decoder, const JsonNode *object, uint8_t flags, Record *record);
