#include "cluster/shard.h"

#include "base/error.h"
#include "base/threads.h"
#include "cluster/positions.h"
#include "cluster/wire.h"
#include "index/query/shard_query.h"
#include "window/hourly/arrivals.h"

#include <unistd.h>

static void shard_free(Shard *shard)
{
    if (shard->owner_lock >= 0)
        close(shard->owner_lock);
    shard_owner_clear(&shard->owner);
    pthread_mutex_destroy(&shard->lock);
    pthread_mutex_destroy(&shard->counting);
    shard_pins_free(shard->pins);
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
    pthread_mutex_init(&shard->counting, NULL);
    shard->pins = shard_pins_new();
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
    /* The files of a shard that has not caught up may lack stories that a dead owner had shown. Its
     * URL then stays, so that nobody answers from them, and the next owner catches up too. */
    if (atomic_load(&shard->answers))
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

static Snapshot *count_newest(Shard *shard, Slice request, Buffer *report, GError **error)
{
    if (!shard->counter) {
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "it is not held by a node");
        return NULL;
    }
    LOCK_GUARD(&shard->counting);
    g_autoptr(Snapshot) snapshot = store_snapshot(window_store(shard->window));
    return shard_counter_report(shard->counter, snapshot, request, report, error)
               ? g_steal_pointer(&snapshot)
               : NULL;
}

Snapshot *shard_outline(Shard *shard, Slice sums_request, Buffer *report, Outline *outline,
                        GError **error)
{
    shard_pins_expire(shard->pins, g_get_monotonic_time());
    if (!check_ready(shard, error))
        return NULL;
    /* These are read before the snapshot, so that they never promise more than it holds. */
    outline->taken_over = atomic_load(&shard->taken_over);
    outline->current = atomic_load(&shard->current);
    outline->lag = atomic_load(&shard->lag);
    Snapshot *snapshot = report ? count_newest(shard, sums_request, report, error)
                                : store_snapshot(window_store(shard->window));
    if (!snapshot)
        return NULL;
    outline_describe(outline, snapshot, shard->owner.epoch);
    outline->reject_counts = store_reject_counts(window_store(shard->window));
    LOCK_GUARD(&shard->lock);
    outline->notices = g_strdup(shard->notices);
    return snapshot;
}

static bool check_request(const ByteReader *request, GError **error)
{
    return !request->failed || FAIL(error, ERROR_FAILED, "the request is malformed");
}

static bool serve_outline(Shard *shard, bool with_sums, Slice body, Buffer *reply, GError **error)
{
    ByteReader request = byte_reader_of(body);
    shard_pins_renew(shard->pins, &request);
    PinName pin = pin_name_read(&request);
    if (!check_request(&request, error))
        return false;
    g_auto(Outline) outline = {0};
    g_auto(Buffer) report = {0};
    g_autoptr(Snapshot) snapshot =
        shard_outline(shard, request.rest, with_sums ? &report : NULL, &outline, error);
    if (!snapshot)
        return false;
    shard_pins_add(shard->pins, pin, outline.version, snapshot);
    outline_write(&outline, reply);
    buffer_append(reply, report.data, report.length);
    return true;
}

static bool serve_query(const Shard *shard, Pin *pin, int64_t timeout, Slice request, Buffer *reply,
                        GError **error)
{
    g_autofree char *cluster_directory = g_path_get_dirname(shard->directory);
    g_autoptr(QueryContext) context = query_context_new();
    query_context_use_lexicons(context, cluster_directory);
    query_context_set_deadline(context, timeout ? g_get_monotonic_time() + timeout : 0,
                               &pin->dropped);
    return shard_query_serve(context, pin->snapshot, request, reply, error);
}

static bool serve_arrivals(Shard *shard, PinName name, const Pin *pin, ByteReader *request,
                           Buffer *reply, GError **error)
{
    uint64_t version = bytes_take_key(request);
    TimeRange range = {.from = bytes_take_number(request, 0, INT64_MAX)};
    range.to = bytes_take_number(request, range.from, INT64_MAX);
    if (!check_request(request, error))
        return false;
    Pin *earlier = shard_pins_borrow(shard->pins, name, version, NULL);
    arrivals_list(earlier ? earlier->snapshot : NULL, pin->snapshot, range, reply);
    if (earlier)
        shard_pins_return(shard->pins, earlier);
    return true;
}

static bool serve_pinned(Shard *shard, ShardRequestKind kind, Slice body, Buffer *reply,
                         GError **error)
{
    ByteReader request = byte_reader_of(body);
    PinName name = pin_name_read(&request);
    uint64_t version = bytes_take_key(&request);
    int64_t timeout = bytes_take_number(&request, 0, INT64_MAX / 2);
    Pin *pin = check_request(&request, error) ? shard_pins_borrow(shard->pins, name, version, error)
                                              : NULL;
    if (!pin)
        return false;
    bool served = true;
    if (kind == SHARD_REQUEST_QUERY)
        served = serve_query(shard, pin, timeout, request.rest, reply, error);
    else if (kind == SHARD_REQUEST_ARRIVALS)
        served = serve_arrivals(shard, name, pin, &request, reply, error);
    else
        listing_write(pin->snapshot, shard->directory, request.rest, reply);
    shard_pins_return(shard->pins, pin);
    return served;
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
    case SHARD_REQUEST_OUTLINE:
    case SHARD_REQUEST_SUMS:
        return serve_outline(shard, kind == SHARD_REQUEST_SUMS, request, reply, error);
    case SHARD_REQUEST_QUERY:
    case SHARD_REQUEST_LIST:
    case SHARD_REQUEST_ARRIVALS:
        return serve_pinned(shard, kind, request, reply, error);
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
