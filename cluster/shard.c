#include "cluster/shard.h"

#include "base/error.h"
#include "base/threads.h"
#include "cluster/positions.h"
#include "cluster/wire.h"

#include <unistd.h>

static void shard_free(Shard *shard)
{
    if (shard->owner_lock >= 0)
        close(shard->owner_lock);
    shard_owner_clear(&shard->owner);
    pthread_mutex_destroy(&shard->lock);
    g_free(shard->notices);
    g_free(shard->directory);
    g_free(shard);
}

Shard *shard_open(const WindowConfig *config, Corpus corpus, const char *url, GError **error)
{
    Window *window = window_open(config, error);
    if (!window)
        return NULL;
    Store *store = window_store(window);
    Shard *shard = g_new0(Shard, 1);
    shard->directory = g_strdup(config->directory);
    shard->window = window;
    shard->owner_lock = -1;
    pthread_mutex_init(&shard->lock, NULL);
    shard->owner = shard_owner_new(store_statistics(store).epoch, url);
    g_auto(ShardOwner) earlier = {0};
    bool was_let_go = shard_owner_read(shard->directory, &earlier, NULL) && !earlier.url;
    shard->answers = was_let_go || !url;
    if (store_set_corpus(store, corpus, error) &&
        shard_owner_write(shard->directory, &shard->owner, error))
        shard->owner_lock = shard_owner_lock(shard->directory, &shard->owner, error);
    if (shard->owner_lock >= 0)
        return shard;
    shard_abandon(shard);
    return NULL;
}

bool shard_close(Shard *shard, GError **error)
{
    g_clear_pointer(&shard->owner.url, g_free);
    bool closed = window_close(shard->window, error) &&
                  shard_owner_write(shard->directory, &shard->owner, error);
    shard_free(shard);
    return closed;
}

void shard_abandon(Shard *shard)
{
    window_abandon(shard->window);
    shard_free(shard);
}

static bool check_ready(Shard *shard, GError **error)
{
    return window_is_healthy(shard->window, error) &&
           (atomic_load(&shard->answers) ||
            FAIL(error, ERROR_UNAVAILABLE, "it has just changed hands, and is catching up"));
}

void shard_announce(Shard *shard, const char *lines)
{
    LOCK_GUARD(&shard->lock);
    g_free(shard->notices);
    shard->notices = g_strdup(lines);
}

bool shard_list(Shard *shard, Listing *listing, GError **error)
{
    if (!check_ready(shard, error))
        return false;
    /* These are read before the snapshot, so that they never promise more than it holds. */
    listing->taken_over = atomic_load(&shard->taken_over);
    listing->current = atomic_load(&shard->current);
    listing->lag = atomic_load(&shard->lag);
    listing->snapshot = store_snapshot(window_store(shard->window));
    listing->reject_counts = store_reject_counts(window_store(shard->window));
    LOCK_GUARD(&shard->lock);
    listing->notices = g_strdup(shard->notices);
    return true;
}

static bool serve_listing(Shard *shard, Slice request, Buffer *reply, GError **error)
{
    g_auto(Listing) listing = {0};
    if (!shard_list(shard, &listing, error))
        return false;
    listing_write(&listing, shard->directory, request, reply);
    return true;
}

static bool serve_delivery(Shard *shard, Slice request, Buffer *reply, GError **error)
{
    RecordBatch records;
    json_t *histories = NULL;
    if (!wire_read_delivery(request, &records, &histories, error))
        return false;
    json_auto_t *stored = store_visible_positions(window_store(shard->window));
    positions_drop_broken(histories, stored);
    g_autoptr(WindowTally) tally = window_tally_new();
    WindowBatch batch = record_batch_to_window_batch(records);
    batch.positions = histories;
    batch.tally = tally;
    WindowTicket ticket = 0;
    if (window_submit(shard->window, &batch, WINDOW_FOREVER, &ticket, error) != WINDOW_ACCEPTED) {
        batch.release(batch.data);
        json_decref(histories);
        return false;
    }
    if (!window_wait_durable(shard->window, ticket, WINDOW_FOREVER, error))
        return false;
    WindowCounts counts = window_tally_read(tally);
    buffer_append(reply, &counts, sizeof counts);
    return true;
}

/* Positions that are only visible would not do: if this node died, the source that resumed at them
 * would carry on with the next owner, which lacks their records. */
static bool serve_positions(Shard *shard, Buffer *reply)
{
    json_auto_t *positions = store_committed_positions(window_store(shard->window));
    g_autofree char *text = json_dumps(positions, JSON_COMPACT);
    buffer_append(reply, text, strlen(text));
    return true;
}

static bool serve_maintenance(Shard *shard, Slice request, Buffer *reply, GError **error)
{
    MaintenanceRequest maintenance;
    MaintenanceReport report;
    memset(&report, 0, sizeof report); /* all of the union is sent */
    g_autofree char *cluster_directory = g_path_get_dirname(shard->directory);
    if (!wire_read_maintenance(request, &maintenance, error) ||
        !store_maintain(window_store(shard->window), cluster_directory, &maintenance, &report,
                        error))
        return false;
    buffer_append(reply, &report, sizeof report);
    return true;
}

bool shard_serve(Shard *shard, ShardRequestKind kind, Slice request, Buffer *reply, GError **error)
{
    switch (kind) {
    case SHARD_REQUEST_LIST:
        return serve_listing(shard, request, reply, error);
    case SHARD_REQUEST_DELIVER:
        return check_ready(shard, error) && serve_delivery(shard, request, reply, error);
    case SHARD_REQUEST_POSITIONS:
        return check_ready(shard, error) && serve_positions(shard, reply);
    case SHARD_REQUEST_MAINTAIN:
        return check_ready(shard, error) && serve_maintenance(shard, request, reply, error);
    default:
        return true;
    }
}
