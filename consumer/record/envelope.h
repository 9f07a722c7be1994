/* Finds the stories in a parsed value: within arrays, replies that wrap a list, and the envelopes
 * of Elasticsearch, Kafka Connect, Debezium and Jetstream. */
#pragma once

#include "consumer/record/decoder.h"

/* Passes each story in `value` to the decoder's sink, as accepted or rejected. */
void envelope_open(Decoder *decoder, const JsonNode *value);
