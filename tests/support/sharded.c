#include "tests/support/sharded.h"

#include "base/bytes.h"
#include "base/error.h"
#include "index/query/shard_query.h"

typedef struct {
    Shards base;
    Snapshot *whole;
    ShardFaults *faults;
    GPtrArray *shards; /* of Snapshot */
} LocalShards;

typedef struct {
    Snapshot *whole;
    Buffer parts;
} ShardParts;

static void shard_parts_free(void *data)
{
    ShardParts *own = data;
    snapshot_unref(own->whole);
    buffer_clear(&own->parts);
    g_free(own);
}

static Snapshot *shard_of(Snapshot *whole, unsigned shard, unsigned shards)
{
    ShardParts *own = g_new0(ShardParts, 1);
    own->whole = snapshot_ref(whole);
    for (size_t i = 0; i < whole->part_count; i++)
        if (segment_fingerprint(whole->parts[i].segment) % shards == shard)
            BUFFER_PUSH(&own->parts, SnapshotPart, whole->parts[i]);
    return snapshot_new(BUFFER_ITEMS(&own->parts, SnapshotPart),
                        BUFFER_COUNT(&own->parts, SnapshotPart), own, shard_parts_free);
}

static bool ask(Shards *shards, const ShardQuery *query, GError **error)
{
    const LocalShards *own = (LocalShards *)shards;
    for (unsigned i = 0; i < shards->count; i++) {
        bool is_last = i + 1 == shards->count;
        g_auto(Buffer) request = {0};
        buffer_append(&request, query->request.data, query->request.length);
        if (is_last && own->faults->spoil_request)
            own->faults->spoil_request(&request);
        g_autoptr(QueryContext) context = query_context_new();
        if (!shard_query_serve(context, own->shards->pdata[i], slice_of_buffer(&request),
                               &query->replies[i], error))
            return false;
        if (is_last && own->faults->spoil_reply)
            own->faults->spoil_reply(&query->replies[i]);
    }
    return true;
}

static Snapshot *held(Shards *shards)
{
    return snapshot_ref(((LocalShards *)shards)->whole);
}

static Snapshot *fetch(Shards *shards, GError **error)
{
    ShardFaults *faults = ((LocalShards *)shards)->faults;
    if (faults->failed_fetches <= 0)
        return held(shards);
    faults->failed_fetches--;
    g_set_error(error, TIDINGS_ERROR, ERROR_FENCED, "shard 0: it has changed hands");
    return NULL;
}

static void local_shards_free(void *data)
{
    LocalShards *own = data;
    g_free(own->base.summary.damage);
    g_ptr_array_unref(own->shards);
    snapshot_unref(own->whole);
    g_free(own);
}

Snapshot *sharded_snapshot_new(Snapshot *whole, unsigned shards, ShardFaults *faults)
{
    LocalShards *own = g_new(LocalShards, 1);
    *own = (LocalShards){{shards, snapshot_summarise(whole), ask, fetch, held, NULL},
                         snapshot_ref(whole),
                         faults,
                         g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref)};
    for (unsigned i = 0; i < shards; i++)
        g_ptr_array_add(own->shards, shard_of(whole, i, shards));
    return snapshot_of_shards(&own->base, local_shards_free);
}

Snapshot *sharded_snapshot_shard(const Snapshot *sharded, unsigned shard)
{
    return ((LocalShards *)snapshot_shards(sharded))->shards->pdata[shard];
}
