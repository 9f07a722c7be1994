#include "api/status/webhooks.h"

#include "api/command/values.h"

static const SenderStats *sender_at(const WebhooksStatus *status, guint index)
{
    return &g_array_index(status->senders, SenderStats, index);
}

void webhooks_list_problems(const WebhooksStatus *status, json_t *problems)
{
    for (guint i = 0; i < status->senders->len; i++) {
        const SenderStats *sender = sender_at(status, i);
        if (*sender->problem && sender->waiting)
            json_array_append_new(problems,
                                  json_sprintf("Webhook: '%s' fails (%s); alerts that wait: %zu",
                                               sender->name, sender->problem, sender->waiting));
        /* A loss cannot be undone, so it is listed until the monitor is restarted. */
        if (sender->dropped)
            json_array_append_new(
                problems, json_sprintf("Webhook: alerts for '%s' that were not delivered since the "
                                       "start: %" G_GUINT64_FORMAT "; the log has the details",
                                       sender->name, sender->dropped));
    }
    if (status->misrouted)
        json_array_append_new(problems, json_sprintf("Webhook: %s", status->misrouted));
}

json_t *webhooks_to_json(const WebhooksStatus *status, GTimeZone *zone)
{
    json_t *list = json_array();
    for (guint i = 0; i < status->senders->len; i++) {
        const SenderStats *sender = sender_at(status, i);
        json_array_append_new(
            list,
            json_pack("{ss ss so so so so ss?}", "name", sender->name, "format", sender->format,
                      "waiting", value_count(sender->waiting), "oldest",
                      sender->oldest ? value_time(sender->oldest, zone) : json_null(), "delivered",
                      value_count(sender->delivered), "dropped", value_count(sender->dropped),
                      "error", *sender->problem ? sender->problem : NULL));
    }
    return list;
}

static void write_totals(const WebhooksStatus *status, Metrics *metrics)
{
    SenderStats all = {0};
    metrics_family(metrics, "webhook_alerts_total", METRIC_COUNTER,
                   "Alerts that have left each webhook's outbox, by what became of them.");
    for (guint i = 0; i < status->senders->len; i++) {
        const SenderStats *sender = sender_at(status, i);
        metrics_sample(metrics, (double)sender->delivered, "webhook", sender->name, "outcome",
                       "delivered", NULL);
        metrics_sample(metrics, (double)sender->dropped, "webhook", sender->name, "outcome",
                       "dropped", NULL);
        all.delivered += sender->delivered;
        all.retries += sender->retries;
        all.dropped += sender->dropped;
    }
    metrics_single(metrics, "webhook_delivered_total", METRIC_COUNTER, "Alerts delivered.",
                   (double)all.delivered);
    metrics_single(metrics, "webhook_retries_total", METRIC_COUNTER, "Deliveries tried again.",
                   (double)all.retries);
    metrics_single(metrics, "webhook_dropped_total", METRIC_COUNTER, "Alerts given up on.",
                   (double)all.dropped);
}

static double count_waiting(const SenderStats *sender)
{
    return (double)sender->waiting;
}

static double age_of_oldest(const SenderStats *sender)
{
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    return sender->oldest ? (double)MAX(now - sender->oldest, 0) / SECOND_MS : 0;
}

static double is_up(const SenderStats *sender)
{
    return !*sender->problem;
}

void webhooks_write_metrics(const WebhooksStatus *status, Metrics *metrics)
{
    static const struct {
        const char *name;
        double (*measure)(const SenderStats *sender);
        const char *help;
    } gauges[] = {
        {"webhook_waiting", count_waiting, "Alerts in each webhook's outbox."},
        {"webhook_oldest_seconds", age_of_oldest, "The age of the oldest of them, or 0."},
        {"webhook_up", is_up, "0 if the last attempt to post an alert failed."},
    };
    metrics_single(metrics, "watches_misrouted", METRIC_GAUGE,
                   "Watches that notify a webhook which the monitor lacks.",
                   (double)status->misrouted_watches);
    if (status->senders->len == 0)
        return;
    write_totals(status, metrics);
    for (size_t gauge = 0; gauge < G_N_ELEMENTS(gauges); gauge++) {
        metrics_family(metrics, gauges[gauge].name, METRIC_GAUGE, gauges[gauge].help);
        for (guint i = 0; i < status->senders->len; i++)
            metrics_sample(metrics, gauges[gauge].measure(sender_at(status, i)), "webhook",
                           sender_at(status, i)->name, NULL);
    }
}
