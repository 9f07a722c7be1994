/* Makes a Record from a parsed JSON object. */
#pragma once

#include "consumer/record/decoder.h"

/* decoder->fields must already describe `object`. `flags` are RecordFlags to add to the decoder's.
 * The record points into the decoder, and is valid until it reads another. Returns false if the
 * record is refused, and leaves the reason in the decoder. */
bool story_read(Decoder *decoder, const JsonNode *object, uint8_t flags, Record *record);

/* Like story_read, but passes the record or the reject to the decoder's sink. `raw` is the text
 * that the sink receives. */
bool story_emit(Decoder *decoder, const JsonNode *object, uint8_t flags, Slice raw, Record *record);
