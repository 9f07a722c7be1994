#include "cluster/shard.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "index/store/chores.h"
#include "window/record_batch.h"

static void shard_free(Shard *shard)
{
    shard_owner_clear(&shard->owner);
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
    shard->owner = shard_owner_new(store_statistics(store).epoch, url);
    g_auto(ShardOwner) earlier = {0};
    bool was_let_go = shard_owner_read(shard->directory, &earlier, NULL) && !earlier.url;
    shard->answers = was_let_go || !url;
    if (store_set_corpus(store, corpus, error) &&
        shard_owner_write(shard->directory, &shard->owner, error))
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

bool shard_list(Shard *shard, Listing *listing, GError **error)
{
    if (!check_ready(shard, error))
        return false;
    /* Read first, so that they never owner file more than the snapshot holds. */
    listing->current = atomic_load(&shard->current);
    listing->lag = atomic_load(&shard->lag);
    listing->snapshot = store_snapshot(window_store(shard->window));
    listing->reject_counts = store_reject_counts(window_store(shard->window));
    return true;
}

static bool take_delivery(Shard *shard, Slice record_batch, Buffer *reply, GError **error)
{
    if (!record_batch_is_valid(record_batch))
        return FAIL(error, ERROR_FAILED, "the records are malformed; do all run one version?");
    g_autoptr(WindowTally) tally = window_tally_new();
    WindowBatch batch = record_batch_to_window_batch(record_batch);
    batch.tally = tally;
    WindowTicket ticket = 0;
    if (window_submit(shard->window, &batch, WINDOW_FOREVER, &ticket, error) != WINDOW_ACCEPTED) {
        batch.release(batch.data);
        return false;
    }
    if (!window_wait_durable(shard->window, ticket, WINDOW_FOREVER, error))
        return false;
    WindowCounts counts = window_tally_read(tally);
    buffer_append(reply, &counts, sizeof counts);
    return true;
}

static bool do_chore(Shard *shard, Slice request, Buffer *reply, GError **error)
{
    json_auto_t *chore = json_loadb(request.data, request.length, 0, NULL);
    json_auto_t *report = store_do_chore(window_store(shard->window), chore, error);
    if (!report)
        return false;
    g_autofree char *text = json_dumps(report, JSON_COMPACT);
    buffer_append(reply, text, strlen(text));
    return true;
}

bool shard_serve(Shard *shard, ShardRequestKind kind, Slice request, Buffer *reply, GError **error)
{
    if (kind == SHARD_REQUEST_PING)
        return true;
    if (kind != SHARD_REQUEST_LIST)
        return check_ready(shard, error) &&
               (kind == SHARD_REQUEST_DELIVER ? take_delivery : do_chore)(shard, request, reply,
                                                                          error);
    g_auto(Listing) listing = {0};
    if (!shard_list(shard, &listing, error))
        return false;
    listing_write(&listing, shard->directory, request, reply);
    return true;
}
