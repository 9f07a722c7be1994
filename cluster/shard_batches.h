/* Decoded records, divided among the shards of a cluster. Every version of a story goes to the same
 * shard, and rejects go to the first. One thread uses it at a time. */
#pragma once

#include "index/store/format1_keys.h"
#include "window/record_batch.h"

typedef struct {
    Buffer *shards; /* for each shard, its entries as in record_batch.h */
    size_t count;
    size_t bytes;                    /* in all the shards' buffers */
    const Format1Keys *format1_keys; /* the cluster's, borrowed; set it before adding records */
} ShardBatches;

ShardBatches shard_batches_new(size_t shards);
void shard_batches_clear(ShardBatches *batches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShardBatches, shard_batches_clear)

/* Drops the entries, and keeps their memory for the next. */
void shard_batches_empty(ShardBatches *batches);

/* Returns an output that adds to `batches`, and borrows them. */
RecordOutput shard_batches_output(ShardBatches *batches);

/* Copies each shard's entries in `more` after those in `batches`. */
void shard_batches_append(ShardBatches *batches, const ShardBatches *more);
