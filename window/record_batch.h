/* Records and rejects, packed end to end, so that they can wait in a file or go to another node
 * without being decoded again. docs/format-store.md has the bytes. */
#pragma once

#include "window/window.h"

/* Both append one entry. */
void record_batch_add_record(Buffer *record_batch, const Record *record);
void record_batch_add_reject(Buffer *record_batch, const Reject *reject);

/* The first entries of a sound record batch: at least one, and as many more as fit in `bytes`. */
Slice record_batch_prefix(Slice record_batch, size_t bytes);

/* Whether bytes from elsewhere are a record batch of this version. */
bool record_batch_is_valid(Slice record_batch);

/* Hands the entries of a sound record batch to a window. */
void record_batch_emit(Slice record_batch, WindowOutput *output);

/* A batch of a copy of a sound record batch. */
WindowBatch record_batch_to_window_batch(Slice record_batch);

/* A record batch for each shard of a cluster. */
typedef struct {
    Buffer *shards;
    size_t count;
    size_t bytes; /* of all */
} ShardBatches;

ShardBatches shard_batches_new(size_t shards);
void shard_batches_empty(ShardBatches *shard_batches);
void shard_batches_clear(ShardBatches *shard_batches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShardBatches, shard_batches_clear)

/* Every version of a story goes to the same shard. Rejects go to the first. */
void shard_batches_add_record(ShardBatches *shard_batches, const Record *record);
void shard_batches_add_reject(ShardBatches *shard_batches, const Reject *reject);
