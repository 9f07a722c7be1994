#include "window/alert/spikes.h"

#include "window/alert/rule.h"
#include "window/hourly/counting.h"

/* Counts the hits of `subject`, and the totals under its `where`. */
static bool count_history(QueryContext *query_context, const Snapshot *snapshot,
                          const CountSubject *subject, HourSeries *hits, HourSeries *totals,
                          GError **error)
{
    g_autoptr(GArray) stories = delta_between(NULL, snapshot, NULL);
    g_auto(Counting) counting = {0};
    counting_init(&counting, query_context, query_corpus(subject->query));
    const CountSubject all = {NULL, subject->where, subject->from, subject->to};
    return counting_add_all(&counting, subject, stories, hits, error) &&
           counting_add_all(&counting, &all, stories, totals, error);
}

GPtrArray *spikes_find(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, Sensitivity sensitivity, GError **error)
{
    TimeRange range = selection->range;
    /* Testing starts a day early, because a spike just before the range suppresses an alert within
     * it. */
    Hour first = hour_of(range.from) - RULE_QUIET_HOURS;
    const CountSubject counted = {selection->query, selection->where,
                                  first - DAY_HOURS - RULE_BASELINE_HOURS, hour_of(range.to) + 1};
    g_auto(HourSeries) hits = {0};
    g_auto(HourSeries) totals = {0};
    if (!count_history(query_context, snapshot, &counted, &hits, &totals, error))
        return NULL;

    const RuleSubject subject = {query_context, snapshot, selection->query, selection->where,
                                 sensitivity};
    g_autoptr(GPtrArray) alerts = alert_array_new();
    Hour last_spike = HOUR_NO_START;
    for (uint32_t i = hours_find(&hits, first); i < hits.count; i++) {
        Hour hour = hits.cells[i].hour;
        if (hour_start(hour) >= range.to)
            break;
        Alert *alert = NULL;
        RuleCandidate candidate;
        if (rule_find_candidate(&hits, &totals, hour, sensitivity, &candidate) &&
            !rule_confirm(&subject, &candidate, &last_spike,
                          hour_start(hour) >= range.from ? &alert : NULL, error))
            return NULL;
        if (alert)
            g_ptr_array_add(alerts, alert);
    }
    return g_steal_pointer(&alerts);
}
