/* The one way in: bytes become records. */
#pragma once

#include "consumer/record/input_format.h"
#include "index/record.h"

/* What a decoder finds, in order. Slices and records are borrowed for the call. */
typedef struct {
    /* `raw` is the record alone, as one JSON object or n-gram row, which decodes to it again. */
    void (*accept)(void *context, const Record *record, Slice raw);
    /* `kind` is a static word for metrics (json, shape, time, size, ...); `reason` a sentence. */
    void (*reject)(void *context, Slice raw, const char *kind, const char *reason);
    void *context;
} RecordSink;

/* Scratch space for one thread. The feed pools them, so take one for each batch of messages. */
typedef struct Decoder Decoder;

Decoder *decoder_take(InputFormat *input_format);
void decoder_return(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_return)

/* Decodes a Kafka message or an HTTP body: an object, an array, a reply that wraps a list, JSON
 * Lines, a Kafka Connect, Debezium or Elasticsearch envelope; for an n-gram feed, rows. It needs no
 * padding. Whatever cannot be understood, an empty message included, is rejected; a wrapped list
 * that is empty yields nothing. `flags` (RECORD_STREAMED or 0) are added to every record's. */
void ingest_message(Decoder *decoder, Slice message, uint8_t flags, const RecordSink *sink);
