/* Decodes bytes into records. Every source goes through these functions, with a decoder from
 * decoder_take. */
#pragma once

#include "consumer/record/input_format.h"
#include "consumer/record/sink.h"

/* Decodes a Kafka message or an HTTP body, which needs no padding. It may hold an object, an array,
 * a reply that wraps a list, JSON Lines, or a Kafka Connect, Debezium or Elasticsearch envelope.
 * For n-grams it holds rows. Whatever cannot be understood is rejected, including an empty message,
 * but an empty reply or an event that concerns no story yields nothing. `flags` (RECORD_STREAMED or
 * 0) are added to those of every record. */
void ingest_message(Decoder *decoder, Slice message, uint8_t flags, const RecordSink *sink);

/* Like ingest_message, for a Kafka message whose key is known. `value` is NULL for a tombstone. The
 * key is used only if it is a JSON object, and only for a delete that has no other trace of its
 * row. */
void ingest_keyed_message(Decoder *decoder, Slice key, const Slice *value, uint8_t flags,
                          const RecordSink *sink);

/* Like ingest_message, for UTF-8 text that is followed by DOM_PADDING readable bytes. It uses the
 * sink and flags that are already set in the decoder. */
void ingest_text(Decoder *decoder, Slice text);
/* Like ingest_text, for text without padding. */
void ingest_unpadded(Decoder *decoder, Slice text);
/* Like ingest_text, for one line of a text that has a record on each. Blank lines, comments and
 * code fences yield nothing. */
void ingest_line(Decoder *decoder, Slice line);
