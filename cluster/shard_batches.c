#include "cluster/shard_batches.h"

ShardBatches shard_batches_new(size_t shards)
{
    return (ShardBatches){.shards = g_new0(Buffer, shards), .count = shards};
}

void shard_batches_clear(ShardBatches *batches)
{
    for (size_t i = 0; i < batches->count; i++)
        buffer_clear(&batches->shards[i]);
    g_free(batches->shards);
    *batches = (ShardBatches){0};
}

void shard_batches_empty(ShardBatches *batches)
{
    for (size_t i = 0; i < batches->count; i++)
        batches->shards[i].length = 0;
    batches->bytes = 0;
}

static void add_record(void *context, const Record *record)
{
    ShardBatches *batches = context;
    Record adopted;
    if (batches->format1_keys)
        record = format1_keys_apply(batches->format1_keys, record, &adopted);
    /* An identity's high word orders and filters it within a shard, so that must stay evenly
     * spread. */
    uint64_t key = record->shard_key ?: record->version.identity.low;
    Buffer *entries = &batches->shards[key % batches->count];
    size_t before = entries->length;
    record_entries_add_record(entries, record);
    batches->bytes += entries->length - before;
}

static void add_reject(void *context, const Reject *reject)
{
    ShardBatches *batches = context;
    size_t before = batches->shards[0].length;
    record_entries_add_reject(&batches->shards[0], reject);
    batches->bytes += batches->shards[0].length - before;
}

RecordOutput shard_batches_output(ShardBatches *batches)
{
    return (RecordOutput){add_record, add_reject, batches};
}

void shard_batches_append(ShardBatches *batches, const ShardBatches *more)
{
    for (size_t i = 0; i < batches->count; i++)
        buffer_append(&batches->shards[i], more->shards[i].data, more->shards[i].length);
    batches->bytes += more->bytes;
}
