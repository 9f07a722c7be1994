/* Works out the keys by which a record finds the other versions of its story. docs/identity.md has
 * the rule, and index/store/resolve_rule.h applies it. */
#pragma once

#include "consumer/record/decoder.h"

/* Sets the record's version, shard key and format 1 key. decoder->fields must describe `object`,
 * and the record's time, texts, URL and labels must be set. `dated` says that the time is the
 * record's own, and not --default-time. Returns false if the record is refused. */
bool identity_read(Decoder *decoder, const JsonNode *object, bool dated, Record *record);

/* Whether the current record's identity needs no time, so that a withdrawal may lack one. */
bool identity_is_timeless(const Decoder *decoder);
