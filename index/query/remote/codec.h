/* What a collector needs in order to run on a cluster's shards.
 *
 *     asker:   write_parameters ──▶                              ──▶ add_partial, for each shard
 *     owner:                    read_parameters, collect, write_partial
 *
 * To add one, list it in fan_out.c. A reader checks all that could make a collector misbehave, and
 * otherwise fails the ByteReader. */
#pragma once

#include "base/bytes.h"
#include "index/query/aggregate/collector.h"
#include "index/query/support/count_table.h"
#include "index/query/tally.h"

/* Holds the parameters that an owner has read, until it has replied. */
typedef struct {
    QueryContext *context;
    Arena arena;
    CountTable texts;
    void *owned; /* or NULL */
    GDestroyNotify free_owned;
} ParameterMemory;

typedef struct {
    const Collector *collector;
    void (*write_parameters)(const void *parameters, Buffer *request);
    /* Sets the aggregation's `parameters` and `mode`. They may point into the request. */
    void (*read_parameters)(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory);
    void (*write_partial)(const void *partial, Buffer *reply);
    /* Adds what write_partial wrote, as `merge` would. Shards are added in order of number. */
    void (*add_partial)(void *partial, ByteReader *reply, QueryContext *context);
} CollectorCodec;

extern const CollectorCodec count_codec;
extern const CollectorCodec series_codec;
extern const CollectorCodec field_value_codec;
extern const CollectorCodec split_codec;
extern const CollectorCodec distinct_codec;
extern const CollectorCodec top_codec;
extern const CollectorCodec term_counter_codec;

void codec_put_buckets(Buffer *buffer, const Buckets *buckets);
/* The edges are allocated in `arena`, so the buckets are not to be cleared. */
Buckets codec_take_buckets(ByteReader *reader, Arena *arena);

void codec_put_tone(Buffer *buffer, const ToneSum *tone);
void codec_add_tone(ByteReader *reader, ToneSum *tone);

/* Both arrays are of Volume, oldest first. */
void codec_put_volumes(Buffer *buffer, const GArray *volumes);
void codec_add_volumes(ByteReader *reader, GArray *volumes);

/* Reads whether tone is wanted, and fails the evaluation if the selection cannot have it. */
bool codec_take_wants_tone(ByteReader *reader, const Aggregation *aggregation,
                           QueryContext *context);
