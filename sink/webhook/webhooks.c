#include "sink/webhook/webhooks.h"

#include "base/threads.h"
#include "sink/webhook/routing.h"

/* A standby holds each alert for this long, in case the monitor that should post it has died and
 * its Redis lease has yet to expire. */
#define STANDBY_HOLD (10 * SECOND_MS)

/* Nothing announces a change of leader or of the watch list, so they are looked at this often. */
#define POLL_INTERVAL (500 * G_TIME_SPAN_MILLISECOND)

#define STOP_GRACE (3 * G_TIME_SPAN_SECOND)

struct Webhooks {
    WebhooksConfig config;
    WatchEngine *engine;
    GPtrArray *senders; /* in the order of the destinations */
    pthread_t thread;
    uint64_t list_stamp; /* Only that thread uses it, once it runs. */

    pthread_mutex_t lock; /* Guards woken, stopping, misrouted_watches and misrouted. */
    pthread_cond_t changed;
    bool woken;
    bool stopping;
    size_t misrouted_watches;
    char *misrouted;
};

/* A standby that has its own directory passes over the alerts that it has held long enough. */
static void pass_over_alerts(Sender *sender, const GPtrArray *alerts)
{
    int64_t held_since = g_get_real_time() / G_TIME_SPAN_MILLISECOND - STANDBY_HOLD;
    int64_t last = 0;
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        if (alert->id <= held_since)
            last = alert->id;
    }
    if (last)
        sender_add(sender, json_array(), last);
}

static void take_new_alerts(Webhooks *webhooks, guint index)
{
    const WebhooksConfig *config = &webhooks->config;
    Sender *sender = webhooks->senders->pdata[index];
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(webhooks->engine, sender_read_up_to(sender));
    if (alerts->len == 0)
        return;
    if (config->defers(config->context)) {
        if (!config->is_shared)
            pass_over_alerts(sender, alerts);
        return;
    }
    json_t *heard = json_array();
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        if (routing_includes(config->destinations, alert->notify,
                             config->destinations->pdata[index]))
            json_array_append_new(heard, alert_to_json(alert, NULL));
    }
    sender_add(sender, heard, ((const Alert *)alerts->pdata[alerts->len - 1])->id);
}

static void check_watch_list(Webhooks *webhooks)
{
    uint64_t stamp = watch_list_stamp(webhooks->config.directory);
    if (stamp == webhooks->list_stamp)
        return;
    webhooks->list_stamp = stamp;
    g_autoptr(GPtrArray) watches = watch_list_read(webhooks->config.directory, NULL);
    if (!watches)
        return;
    size_t count = 0;
    char *misrouted = routing_describe_unknown(webhooks->config.destinations, watches, &count);
    LOCK_GUARD(&webhooks->lock);
    if (misrouted && g_strcmp0(misrouted, webhooks->misrouted) != 0)
        g_warning("%s", misrouted);
    g_free(webhooks->misrouted);
    webhooks->misrouted = misrouted;
    webhooks->misrouted_watches = count;
}

static void *run(void *argument)
{
    Webhooks *webhooks = argument;
    for (bool stopping = false; !stopping;) {
        pthread_mutex_lock(&webhooks->lock);
        if (!webhooks->woken && !webhooks->stopping)
            condition_wait_until(&webhooks->changed, &webhooks->lock,
                                 g_get_monotonic_time() + POLL_INTERVAL);
        webhooks->woken = false;
        stopping = webhooks->stopping;
        pthread_mutex_unlock(&webhooks->lock);
        for (guint i = 0; i < webhooks->senders->len; i++)
            take_new_alerts(webhooks, i);
        check_watch_list(webhooks);
    }
    return NULL;
}

static void wake(void *context)
{
    Webhooks *webhooks = context;
    pthread_mutex_lock(&webhooks->lock);
    webhooks->woken = true;
    broadcast_and_unlock(&webhooks->changed, &webhooks->lock);
}

static void warn_of_abandoned_outboxes(const WebhooksConfig *config, int64_t start)
{
    g_autoptr(GPtrArray) names = outbox_list(config->directory);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (destinations_find(config->destinations, name))
            continue;
        g_autoptr(Outbox) outbox = outbox_open(config->directory, name, start);
        size_t waiting = json_array_size(outbox_waiting(outbox));
        if (waiting)
            g_warning("there is no --webhook called '%s', for which alerts still wait: %zu", name,
                      waiting);
    }
}

Webhooks *webhooks_start(const WebhooksConfig *config, WatchEngine *engine)
{
    Webhooks *webhooks = g_new(Webhooks, 1);
    *webhooks = (Webhooks){.config = *config,
                           .engine = engine,
                           .senders = g_ptr_array_new_with_free_func((GDestroyNotify)sender_free),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .woken = true};
    int64_t start = MIN(watch_engine_stats(engine).last_alert, config->since - 1);
    for (guint i = 0; i < config->destinations->len; i++) {
        const Destination *destination = config->destinations->pdata[i];
        Outbox *outbox = outbox_open(config->directory, destination->name, start);
        g_ptr_array_add(webhooks->senders,
                        sender_start(destination, outbox, config->is_shared ? config->defers : NULL,
                                     config->context));
    }
    warn_of_abandoned_outboxes(config, start);
    check_watch_list(webhooks);
    if (config->destinations->len)
        watch_engine_subscribe(engine, wake, webhooks);
    webhooks->thread = thread_start("outboxes", run, webhooks);
    return webhooks;
}

void webhooks_stop(Webhooks *webhooks)
{
    if (webhooks->senders->len)
        watch_engine_unsubscribe(webhooks->engine, wake, webhooks);
    pthread_mutex_lock(&webhooks->lock);
    webhooks->stopping = true;
    broadcast_and_unlock(&webhooks->changed, &webhooks->lock);
    pthread_join(webhooks->thread, NULL);
    int64_t deadline = g_get_monotonic_time() + STOP_GRACE;
    for (guint i = 0; i < webhooks->senders->len; i++)
        sender_begin_stop(webhooks->senders->pdata[i], deadline);
    g_ptr_array_unref(webhooks->senders);
    g_free(webhooks->misrouted);
    g_free(webhooks);
}

WebhooksStatus webhooks_status(Webhooks *webhooks)
{
    GArray *senders = g_array_new(FALSE, FALSE, sizeof(SenderStats));
    for (guint i = 0; i < webhooks->senders->len; i++) {
        SenderStats stats = sender_stats(webhooks->senders->pdata[i]);
        g_array_append_val(senders, stats);
    }
    LOCK_GUARD(&webhooks->lock);
    return (WebhooksStatus){senders, webhooks->misrouted_watches, g_strdup(webhooks->misrouted)};
}

void webhooks_status_clear(WebhooksStatus *status)
{
    g_clear_pointer(&status->senders, g_array_unref);
    g_clear_pointer(&status->misrouted, g_free);
}
