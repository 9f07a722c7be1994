#include "window/alert/spikes.h"

#include "window/alert/rule.h"
#include "window/hourly/counter.h"

static bool count_history(QueryContext *query_context, const Snapshot *snapshot, Hour from, Hour to,
                          Counter *hits, Counter *totals, GError **error)
{
    g_autoptr(GArray) stories = delta_between(NULL, snapshot, NULL);
    g_auto(Counting) counting = {0};
    counting_init(&counting, query_context, query_corpus(hits->query));
    Counter *const both[] = {hits, totals};
    counting_run(&counting, stories, from, to, both, G_N_ELEMENTS(both));
    const GError *failure = hits->failure ? hits->failure : totals->failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

GPtrArray *spikes_find(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, Sensitivity sensitivity, GError **error)
{
    TimeRange range = selection->range;
    /* Testing starts a day early, because a spike just before the range suppresses an alert within
     * it. */
    Hour first = hour_of(range.from) - RULE_QUIET_HOURS;
    g_auto(Counter) hits = {.query = selection->query, .where = selection->where};
    g_auto(Counter) totals = {.where = selection->where};
    if (!count_history(query_context, snapshot, first - DAY_HOURS - RULE_BASELINE_HOURS,
                       hour_of(range.to) + 1, &hits, &totals, error))
        return NULL;

    const RuleSubject subject = {query_context, snapshot,        selection->query, selection->where,
                                 &hits.pending, &totals.pending, sensitivity};
    g_autoptr(GPtrArray) alerts = alert_array_new();
    Hour last_spike = HOUR_NO_START;
    for (uint32_t i = hours_find(subject.hits, first); i < subject.hits->count; i++) {
        Hour hour = subject.hits->cells[i].hour;
        if (hour_start(hour) >= range.to)
            break;
        Alert *alert = NULL;
        if (!rule_test(&subject, hour, &last_spike, hour_start(hour) >= range.from ? &alert : NULL,
                       error))
            return NULL;
        if (alert)
            g_ptr_array_add(alerts, alert);
    }
    return g_steal_pointer(&alerts);
}
