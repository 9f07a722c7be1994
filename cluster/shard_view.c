#include "cluster/shard_view.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "index/store/manifest.h"
#include "index/store/reader.h"
#include "window/hourly/arrivals.h"

void shard_view_clear(ShardView *view)
{
    outline_clear(&view->outline);
    snapshot_unref(view->stories);
    shard_owner_clear(&view->owner);
    *view = (ShardView){0};
}

/* Shards have no node for as long as Kafka is away, and mapping every file again is slow. So
 * `*files` is kept until there is a newer manifest. It is NULL if the shard has never been written.
 */
static bool view_files(ShardView *view, const char *directory, StoreView **files, GError **error)
{
    if (!*files || manifest_is_stale(directory, (*files)->manifest)) {
        g_autoptr(GError) cause = NULL;
        StoreView *read = store_read(directory, INT64_MIN, INT64_MAX, &cause);
        if (!read && (view->owner.epoch || cause->code != ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        g_clear_pointer(files, store_view_free);
        *files = read;
    }
    view->stories = *files ? snapshot_ref((*files)->snapshot) : snapshot_new(NULL, 0, NULL, g_free);
    view->outline.reject_counts = *files ? json_deep_copy((*files)->reject_counts) : NULL;
    return true;
}

bool shard_view_take_durable(ShardView *view, Cluster *cluster, unsigned number, GError **error)
{
    g_autoptr(StoreView) files = NULL;
    return view_files(view, cluster->slots[number].directory, &files, error);
}

static bool view_unowned(ShardView *view, ShardSlot *slot, const ViewRequest *request,
                         GError **error)
{
    pthread_mutex_lock(&slot->files_lock);
    bool viewed = view_files(view, slot->directory, &slot->files, error);
    pthread_mutex_unlock(&slot->files_lock);
    if (!viewed ||
        (request->report && !shard_counter_report(slot->counter, view->stories,
                                                  request->sums_request, request->report, error)))
        return false;
    outline_describe(&view->outline, view->stories, 0);
    return true;
}

static void forget_files(ShardSlot *slot)
{
    LOCK_GUARD(&slot->files_lock);
    g_clear_pointer(&slot->files, store_view_free);
}

static bool view_remote(ShardView *view, Cluster *cluster, unsigned number,
                        const ViewRequest *request, GError **error)
{
    atomic_store(&cluster->slots[number].has_pins, true);
    g_auto(Buffer) body = {0};
    held_pins_write(cluster->pins, &body);
    pin_name_write(request->pin, &body);
    buffer_append(&body, request->sums_request.data, request->sums_request.length);
    g_auto(Buffer) reply = {0};
    if (!cluster_ask(cluster, number, &view->owner,
                     request->report ? SHARD_REQUEST_SUMS : SHARD_REQUEST_OUTLINE,
                     slice_of_buffer(&body), request->limits, &reply, error))
        return false;
    ByteReader reader = byte_reader_of(slice_of_buffer(&reply));
    view->outline = outline_read(&reader);
    if (request->report) {
        buffer_append(request->report, reader.rest.data, reader.rest.length);
        shard_counter_reset(cluster->slots[number].counter);
    }
    return !reader.failed || FAIL(error, ERROR_FAILED, "its reply is malformed");
}

/* The owner file is read every time, so that a node that was replaced while it was frozen asks its
 * successor, and does not answer from its own stale shard. */
bool shard_view_take(ShardView *view, Cluster *cluster, unsigned number, const ViewRequest *request,
                     GError **error)
{
    ShardSlot *slot = &cluster->slots[number];
    if (!shard_owner_read(slot->directory, &view->owner, error))
        return false;
    Shard *shard = cluster_borrow(cluster, number, &view->owner);
    if (!shard && (!view->owner.url || request->is_stopped))
        return view_unowned(view, slot, request, error);
    forget_files(slot);
    if (!shard)
        return view_remote(view, cluster, number, request, error);
    view->is_held = true;
    view->stories =
        shard_outline(shard, request->sums_request, request->report, &view->outline, error);
    cluster_return(cluster, shard);
    return view->stories != NULL;
}

/* The work has a pin of its own, so the owner stops it once this process has stopped waiting. */
static bool ask_about_view(const ShardView *view, Cluster *cluster, unsigned number,
                           ShardRequestKind kind, Slice request, PeerLimits limits, Buffer *reply,
                           GError **error)
{
    PinName pin = held_pins_add(cluster->pins);
    g_auto(Buffer) body = {0};
    pin_name_write(pin, &body);
    bytes_put_key(&body, view->outline.version);
    bytes_put_number(&body, limits.deadline == NO_DEADLINE
                                ? 0
                                : MAX(limits.deadline - g_get_monotonic_time(), 1));
    buffer_append(&body, request.data, request.length);
    bool answered = cluster_ask(cluster, number, &view->owner, kind, slice_of_buffer(&body), limits,
                                reply, error);
    held_pins_remove(cluster->pins, pin);
    return answered;
}

bool shard_view_ask(const ShardView *view, Cluster *cluster, unsigned number,
                    const ShardQuery *query, GError **error)
{
    const PeerLimits limits = {query->deadline ?: NO_DEADLINE, query->cancelled};
    return ask_about_view(view, cluster, number, SHARD_REQUEST_QUERY, query->request, limits,
                          &query->replies[number], error);
}

void shard_view_list_arrivals(const ShardView *view, Cluster *cluster, unsigned number,
                              const ShardView *earlier, TimeRange range, Buffer *list)
{
    if (view->stories) {
        arrivals_list(earlier ? earlier->stories : NULL, view->stories, range, list);
        return;
    }
    g_auto(Buffer) request = {0};
    bytes_put_key(&request, earlier ? earlier->outline.version : 0);
    bytes_put_number(&request, range.from);
    bytes_put_number(&request, range.to);
    ask_about_view(view, cluster, number, SHARD_REQUEST_ARRIVALS, slice_of_buffer(&request),
                   PEER_UNLIMITED, list, NULL);
}

/* The caller holds the slot's listing_lock, here and for update_listing. */
static bool listing_is_damaged(const ShardSlot *slot)
{
    g_autofree char *damage =
        slot->listing.snapshot ? snapshot_damage(slot->listing.snapshot) : NULL;
    return damage != NULL;
}

/* A file that could not be opened is looked for again each time. */
static bool update_listing(const ShardView *view, Cluster *cluster, unsigned number, GError **error)
{
    ShardSlot *slot = &cluster->slots[number];
    slot->listed_at = g_get_monotonic_time();
    if (slot->listing.snapshot && slot->listed_version == view->outline.version &&
        !listing_is_damaged(slot))
        return true;
    g_auto(Buffer) request = {0};
    g_auto(Buffer) reply = {0};
    listing_ask(&slot->listing, &request);
    if (!ask_about_view(view, cluster, number, SHARD_REQUEST_LIST, slice_of_buffer(&request),
                        PEER_UNLIMITED, &reply, error) ||
        !listing_read(&slot->listing, slot->directory, slice_of_buffer(&reply), error))
        return false;
    slot->listed_version = view->outline.version;
    return true;
}

Snapshot *shard_view_fetch(const ShardView *view, Cluster *cluster, unsigned number, GError **error)
{
    if (view->stories)
        return snapshot_ref(view->stories);
    ShardSlot *slot = &cluster->slots[number];
    LOCK_GUARD(&slot->listing_lock);
    return update_listing(view, cluster, number, error) ? snapshot_ref(slot->listing.snapshot)
                                                        : NULL;
}

/* A damaged listing is renewed and not freed, so that the damage is reported until it is gone. */
void shard_view_tidy_listing(const ShardView *view, Cluster *cluster, unsigned number)
{
    ShardSlot *slot = &cluster->slots[number];
    if (pthread_mutex_trylock(&slot->listing_lock) != 0)
        return;
    int64_t unused = g_get_monotonic_time() - slot->listed_at;
    bool is_old = unused > CLUSTER_LISTING_MEMORY * G_TIME_SPAN_MILLISECOND;
    if (is_old && !view->stories && listing_is_damaged(slot))
        update_listing(view, cluster, number, NULL);
    else if (view->stories || (is_old && slot->listed_version != view->outline.version))
        listing_clear(&slot->listing);
    char *damage = slot->listing.snapshot ? snapshot_damage(slot->listing.snapshot) : NULL;
    pthread_mutex_unlock(&slot->listing_lock);
    LOCK_GUARD(&cluster->lock);
    g_free(slot->listed_damage);
    slot->listed_damage = damage;
}

void shard_view_release_pins(Cluster *cluster, unsigned number)
{
    const ShardSlot *slot = &cluster->slots[number];
    int64_t deadline = g_get_monotonic_time() + CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND;
    ShardView last = {0};
    if (atomic_load(&slot->has_pins) && shard_owner_read(slot->directory, &last.owner, NULL) &&
        last.owner.url)
        view_remote(&last, cluster, number, &(ViewRequest){.limits = {deadline, NULL}}, NULL);
    shard_view_clear(&last);
}
