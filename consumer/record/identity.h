/* Works out which story a record is a version of, and which version it is. */
#pragma once

#include "consumer/record/decoder.h"

/* Sets the identity, update time and content hash in record->version. decoder->fields must describe
 * `object`, and the record's time, texts, URL and labels must be set. `dated` says that the time is
 * the record's own, and not --default-time. Returns false if the record is refused. */
bool identity_read(Decoder *decoder, const JsonNode *object, bool dated, Record *record);

/* Whether the current record's identity needs no time, so that a withdrawal may lack one. */
bool identity_is_timeless(const Decoder *decoder);
