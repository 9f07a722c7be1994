/* Reads what Debezium writes to Kafka: change events, rows that ExtractNewRecordState has
 * flattened, tombstones, and the events that concern no row. */
#pragma once

#include "consumer/record/decoder.h"

/* Passes the stories of an event to the decoder's sink. Returns false if `event` is not Debezium's.
 * `raw` is the text that the sink receives. */
bool debezium_open(Decoder *decoder, const JsonNode *event, Slice raw);

/* The same for a flattened row, which decoder->fields must already describe. */
void debezium_open_flattened(Decoder *decoder, const JsonNode *row, Slice raw);

/* Returns the object that `text` spells, or NULL. It is valid until the next call. */
const JsonNode *debezium_parse_inner(Decoder *decoder, Slice text);

/* Handles a Kafka message that has no value. Its key is in decoder->message_key. */
void debezium_open_tombstone(Decoder *decoder);
