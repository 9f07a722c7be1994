/* Reads the events of Jetstream, Bluesky's JSON stream of everything that its users do. */
#pragma once

#include "consumer/record/decoder.h"

/* Passes a post, or its deletion, to the decoder's sink, and passes over likes, follows and all
 * other events. decoder->fields must already describe `event`. Returns false if it is not
 * Jetstream's. */
bool jetstream_open(Decoder *decoder, const JsonNode *event, Slice raw);
