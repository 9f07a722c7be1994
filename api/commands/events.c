/* Server-sent events. Each stream pulls from the watch engine what has changed since it last
 * looked, so nothing piles up for one that is slow. */
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/limits.h"
#include "api/options/zone.h"
#include "api/status/health.h"
#include "base/threads.h"

#define SHORTEST_PAUSE (G_TIME_SPAN_SECOND / 10)
#define LONGEST_PAUSE (G_TIME_SPAN_SECOND / 4)
#define BUSY_HEALTH_INTERVAL G_TIME_SPAN_SECOND
#define IDLE_HEALTH_INTERVAL (5 * G_TIME_SPAN_SECOND)

typedef struct {
    const Call *call;
    WatchEngine *engine;
    GTimeZone *zone;
    const char *const *names; /* of the watches that are wanted; empty for all */
    uint64_t generation;
    uint64_t edits;
    int64_t last_alert;
    gint64 health_sent;
    uint64_t records_reported;
    json_t *changed;

    pthread_mutex_t lock; /* Guards has_changes. */
    pthread_cond_t woken;
    bool has_changes;
} Stream;

/* Releases `data`. An `id` of 0 is left out of the event. */
static bool send_event(const Stream *stream, const char *name, int64_t id, json_t *data,
                       GError **error)
{
    json_auto_t *owned = data;
    g_autofree char *text = value_dump(owned);
    g_autoptr(GString) event = g_string_new(NULL);
    if (id)
        g_string_append_printf(event, "id: %" G_GINT64_FORMAT "\n", id);
    g_string_append_printf(event, "event: %s\ndata: %s\n\n", name, text);
    return rows_write(stream->call->rows, (Slice){event->str, event->len}, error);
}

static bool is_wanted(const Stream *stream, const char *watch)
{
    return !stream->names[0] || g_strv_contains(stream->names, watch);
}

static bool gather_row(const char *watch, const WatchRow *row, void *context)
{
    Stream *stream = context;
    if (is_wanted(stream, watch))
        json_array_append_new(stream->changed,
                              json_pack("{so so sI sI so so}", "watch", value_text(watch), "time",
                                        value_time(row->time, stream->zone), "hits",
                                        (json_int_t)row->hits, "total", (json_int_t)row->total,
                                        "ratio", value_number(share_of(row->hits, row->total)),
                                        "tone", value_number(tone_of(row->tone_sum, row->scored))));
    return json_array_size(stream->changed) <= LIMIT_EVENT_ROWS;
}

static bool send_rows(Stream *stream, GError **error)
{
    json_auto_t *changed = json_array();
    stream->changed = changed;
    if (watch_engine_changes(stream->engine, &stream->generation, gather_row, stream))
        return json_array_size(changed) == 0 ||
               send_event(stream, "rows", 0, json_incref(changed), error);
    stream->generation = watch_engine_stats(stream->engine).generation;
    return send_event(stream, "refresh", 0, json_object(), error);
}

static bool send_alerts(Stream *stream, GError **error)
{
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(stream->engine, stream->last_alert);
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        stream->last_alert = alert->id;
        if (is_wanted(stream, alert->watch) &&
            !send_event(stream, "alert", alert->id, alert_to_json(alert, stream->zone), error))
            return false;
    }
    return true;
}

/* The health event is also the heartbeat by which each end notices that the other has gone. */
static bool send_health(Stream *stream, GError **error)
{
    gint64 now = g_get_monotonic_time();
    gint64 silence = stream->health_sent ? now - stream->health_sent : G_MAXINT64;
    if (silence < BUSY_HEALTH_INTERVAL)
        return true;
    g_auto(MonitorStatus) status = {0};
    monitor_status(stream->call->monitor, &status);
    if (status.window.counts.read == stream->records_reported && silence < IDLE_HEALTH_INTERVAL)
        return true;
    stream->health_sent = now;
    stream->records_reported = status.window.counts.read;
    return send_event(stream, "health", 0, health_to_json(&status, stream->zone), error);
}

static bool send_changes(Stream *stream, GError **error)
{
    uint64_t edits = watch_engine_stats(stream->engine).edits;
    bool same_watches = edits == stream->edits;
    stream->edits = edits;
    return send_health(stream, error) &&
           (same_watches || send_event(stream, "watches", 0, json_object(), error)) &&
           send_rows(stream, error) && send_alerts(stream, error) &&
           rows_flush(stream->call->rows, error);
}

static void wake(void *context)
{
    Stream *stream = context;
    pthread_mutex_lock(&stream->lock);
    stream->has_changes = true;
    pthread_cond_signal(&stream->woken);
    pthread_mutex_unlock(&stream->lock);
}

static void wait_for_changes(Stream *stream)
{
    g_usleep(SHORTEST_PAUSE);
    gint64 deadline = g_get_monotonic_time() + LONGEST_PAUSE;
    pthread_mutex_lock(&stream->lock);
    while (!stream->has_changes && condition_wait_until(&stream->woken, &stream->lock, deadline))
        continue;
    stream->has_changes = false;
    pthread_mutex_unlock(&stream->lock);
}

static bool events(Call *call, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    WatchEngine *engine =
        zone_from(call->arguments, &zone, error) ? monitor_engine(call->monitor, error) : NULL;
    if (!engine)
        return false;
    WatchStats start = watch_engine_stats(engine);
    Stream stream = {
        .call = call,
        .engine = engine,
        .zone = zone,
        .names = arguments_list(call->arguments, "watch"),
        .generation = start.generation,
        .edits = start.edits,
        .last_alert = arguments_given(call->arguments, "after")
                          ? arguments_integer(call->arguments, "after")
                          : start.last_alert,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .woken = PTHREAD_COND_INITIALIZER,
    };
    rows_set_media_type(call->rows, "text/event-stream");
    watch_engine_subscribe(engine, wake, &stream);
    bool sent = true;
    while (!atomic_load(call->cancelled) && (sent = send_changes(&stream, error)))
        wait_for_changes(&stream);
    watch_engine_unsubscribe(engine, wake, &stream);
    return sent;
}

static const Parameter parameters[] = {
    {PARAMETER("watch", TEXT, "NAME", "Only the rows and alerts of this watch"),
     .flags = PARAMETER_REPEATED},
    {PARAMETER("after", INTEGER, "ID", "Begin with the alerts raised after this one")},
    {0},
};

const Command events_command = {
    .name = "events",
    .summary = "Rows, alerts and health as they change, as server-sent events",
    .description = "The events are health, rows, alert, watches and refresh.",
    .groups = PARAMETER_GROUPS(parameters, zone_parameters),
    .access = ACCESS_READ,
    .flags = COMMAND_HTTP_ONLY | COMMAND_ENDLESS,
    .handler = events,
};
