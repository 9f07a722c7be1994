#include "cluster/state.h"

static void add_window(WindowStatistics *sum, WindowStatistics window)
{
    window_counts_add(&sum->counts, &window.counts);
    sum->queued_bytes += window.queued_bytes;
    sum->building_bytes += window.building_bytes;
    sum->disk_full |= window.disk_full;
    sum->throttled |= window.throttled;
}

static void add_store(StoreStatistics *sum, StoreStatistics store)
{
    sum->segments += store.segments;
    sum->window_bytes += store.window_bytes;
    sum->window_stories += store.window_stories;
    sum->disk_bytes += store.disk_bytes;
    sum->flushes += store.flushes;
    sum->flush_seconds += store.flush_seconds;
    sum->merges += store.merges;
    sum->merge_seconds += store.merge_seconds;
    if (store.last_flush_time > sum->last_flush_time) {
        sum->last_flush_time = store.last_flush_time;
        sum->last_flush_seconds = store.last_flush_seconds;
    }
}

void cluster_measure(Cluster *cluster, WindowStatistics *window, StoreStatistics *store)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        Shard *shard = cluster_borrow(cluster, i, NULL);
        if (!shard)
            continue;
        add_window(window, window_statistics(shard->window));
        add_store(store, store_statistics(window_store(shard->window)));
        cluster_return(cluster, shard);
    }
    LOCK_GUARD(&cluster->lock);
    window_counts_add(&window->counts, &cluster->departed);
}

bool cluster_is_led_here(Cluster *cluster)
{
    g_auto(ShardOwner) owner = {0};
    bool known = shard_owner_read(cluster->slots[0].directory, &owner, NULL);
    Shard *shard = known ? cluster_borrow(cluster, 0, &owner) : NULL;
    if (shard)
        cluster_return(cluster, shard);
    return shard != NULL;
}
