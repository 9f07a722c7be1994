#include "index/store/store.h"

#include "base/error.h"
#include "index/limits.h"
#include "index/store/resolve.h"
#include "index/store/store_internal.h"

enum {
    MERGE_SHARE =
        8 /* a merge's inputs get this fraction of the memory; it needs four times as much */
};

static void number_parts(Store *store, GArray *parts)
{
    for (size_t i = 0; i < parts->len; i++) {
        if (parts_at(parts, i)->id == 0)
            parts_at(parts, i)->id = ++store->last_id;
    }
}

Store *store_open(const StoreConfig *config, GError **error)
{
    g_autoptr(Committer) committer = committer_open(
        &(CommitterConfig){
            .directory = config->directory, .shared = config->shared, .leases = config->leases},
        error);
    if (!committer)
        return NULL;
    const Manifest *manifest = committer_manifest(committer);
    GArray *parts = parts_open(config->directory, manifest, INT64_MIN, INT64_MAX, error);
    if (!parts)
        return NULL;
    size_t share = config->memory ? config->memory / MERGE_SHARE : SIZE_MAX;
    Store *store = g_new(Store, 1);
    *store = (Store){
        .directory = g_strdup(config->directory),
        .merge_bytes = MIN(share, LIMIT_SEGMENT_BYTES),
        .committing = PTHREAD_MUTEX_INITIALIZER,
        .editing = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .corpus = manifest->corpus,
        .positions = json_deep_copy(manifest->positions),
        .committed_positions = json_deep_copy(manifest->positions),
        .reject_counts = json_deep_copy(manifest->reject_counts),
        .statistics = {.manifest = manifest->number, .epoch = manifest->epoch},
    };
    store->committer = g_steal_pointer(&committer);
    number_parts(store, parts);
    store->catalog = catalog_new(parts);
    return store;
}

void store_free(Store *store)
{
    if (!store)
        return;
    catalog_unref(store->catalog);
    json_decref(store->positions);
    json_decref(store->committed_positions);
    json_decref(store->reject_counts);
    rejects_clear(&store->rejects);
    rejects_clear(&store->unwritten_rejects);
    g_clear_error(&store->failure);
    committer_free(store->committer);
    g_free(store->directory);
    g_free(store);
}

const char *store_directory(const Store *store)
{
    return store->directory;
}

Corpus store_corpus(Store *store)
{
    LOCK_GUARD(&store->lock);
    return store->corpus;
}

static const char *corpus_name(Corpus corpus)
{
    return corpus == CORPUS_NGRAMS ? "n-grams" : "stories";
}

bool store_set_corpus(Store *store, Corpus corpus, GError **error)
{
    LOCK_GUARD(&store->lock);
    if (store->corpus == CORPUS_UNDECIDED)
        store->corpus = corpus;
    if (store->corpus != corpus)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "%s holds %s; %s need a data directory of their own (--data)", store->directory,
                    corpus_name(store->corpus), corpus_name(corpus));
    return store->corpus == corpus;
}

Catalog *store_catalog(Store *store)
{
    LOCK_GUARD(&store->lock);
    return catalog_ref(store->catalog);
}

Snapshot *store_snapshot(Store *store)
{
    return store_catalog(store)->snapshot;
}

void store_follow(Store *store, StoreFollower follow, void *context)
{
    LOCK_GUARD(&store->editing);
    store->follower = follow;
    store->follower_context = context;
    if (follow)
        follow(context, store->catalog->snapshot);
}

json_t *store_visible_positions(Store *store)
{
    LOCK_GUARD(&store->lock);
    return json_deep_copy(store->positions);
}

json_t *store_committed_positions(Store *store)
{
    LOCK_GUARD(&store->lock);
    return json_deep_copy(store->committed_positions);
}

json_t *store_reject_counts(Store *store)
{
    LOCK_GUARD(&store->lock);
    return json_deep_copy(store->reject_counts);
}

StoreStatistics store_statistics(Store *store)
{
    LOCK_GUARD(&store->lock);
    StoreStatistics statistics = store->statistics;
    statistics.segments = store->catalog->parts->len;
    statistics.window_segments = store->catalog->unwritten_segments;
    statistics.window_bytes = store->catalog->unwritten_bytes + store->rejects.lines.length;
    statistics.window_stories = store->catalog->unwritten_stories;
    statistics.stories = store->catalog->stories;
    statistics.disk_bytes = store->catalog->written_bytes;
    statistics.dirty = store->changes != store->committed_changes;
    return statistics;
}

Manifest *store_describe(const Store *store)
{
    Manifest *manifest = manifest_new();
    /* The kind is recorded only once something was stored, so that a replay of the wrong file does
     * not commit the directory to it. */
    bool used = store->catalog->parts->len || json_object_size(store->positions);
    manifest->corpus = used ? store->corpus : CORPUS_UNDECIDED;
    json_object_update_new(manifest->positions, json_deep_copy(store->positions));
    json_object_update_new(manifest->reject_counts, json_deep_copy(store->reject_counts));
    return manifest;
}

void positions_apply(json_t *positions, json_t *moves)
{
    const char *key;
    json_t *value;
    json_object_foreach(moves, key, value)
    {
        if (json_is_null(value))
            json_object_del(positions, key);
        else
            json_object_set_new(positions, key, json_deep_copy(value));
    }
}

/* With `lock` held. */
static void record_round(Store *store, const StoreRound *round)
{
    store->changes++;
    if (round->positions)
        positions_apply(store->positions, round->positions);
    if (round->rejects) {
        rejects_append(&store->rejects, round->rejects);
        rejects_count_into(round->rejects, store->reject_counts);
    }
}

void store_publish(Store *store, GArray *parts, const StoreRound *round)
{
    number_parts(store, parts);
    Catalog *catalog = catalog_new(parts);
    Catalog *previous = store->catalog;
    pthread_mutex_lock(&store->lock);
    store->catalog = catalog;
    if (round)
        record_round(store, round);
    pthread_mutex_unlock(&store->lock);
    if (store->follower)
        store->follower(store->follower_context, catalog->snapshot);
    catalog_unref(previous);
}

bool store_apply(Store *store, const StoreRound *round, GError **error)
{
    LOCK_GUARD(&store->editing);
    g_autoptr(GArray) parts = parts_copy(store->catalog->parts);
    if (!resolve_round(parts, round, error))
        return false;
    store_publish(store, g_steal_pointer(&parts), round);
    return true;
}
