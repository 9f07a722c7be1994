#include "window/alert/spikes.h"

#include "window/alert/new_stories.h"
#include "window/alert/scan.h"
#include "window/hourly/counting.h"

/* Testing starts this long before the range, because an episode that is under way decides what
 * fires within it. */
enum {
    LEAD_IN_HOURS = 7 * DAY_HOURS
};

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

static bool find_unusual(const AlertSubject *subject, TimeRange range, GPtrArray *alerts,
                         GError **error)
{
    Hour first = hour_of(range.from) - LEAD_IN_HOURS;
    const CountSubject counted = {subject->query, subject->where,
                                  first - DAY_HOURS - RULE_BASELINE_HOURS, hour_of(range.to) + 1};
    g_auto(HourSeries) hits = {0};
    g_auto(HourSeries) totals = {0};
    Episode episode = EPISODE_NONE;
    return count_history(subject->query_context, subject->snapshot, &counted, &hits, &totals,
                         error) &&
           scan_run(subject, &(ScanRange){&hits, &totals, first, range}, &episode, alerts, error);
}

/* Reading starts a day early, to know which titles are copies. */
static bool find_stories(const AlertSubject *subject, TimeRange range, GPtrArray *alerts,
                         GError **error)
{
    g_auto(SeenStories) seen = {0};
    const TimeRange read = {hour_start(hour_of(range.from) - DAY_HOURS), range.to};
    return new_stories_find(subject, read, range.from, &seen, alerts, error);
}

GPtrArray *spikes_find(QueryContext *query_context, const Snapshot *snapshot,
                       const Selection *selection, unsigned rules, Sensitivity sensitivity,
                       GError **error)
{
    const AlertSubject subject = {query_context, snapshot,    selection->query, selection->where,
                                  rules,         sensitivity, SCAN_PAST};
    g_autoptr(GPtrArray) alerts = alert_array_new();
    if (rules & (RULE_SPIKE | RULE_TONE) &&
        !find_unusual(&subject, selection->range, alerts, error))
        return NULL;
    if (rules & RULE_EVERY && !find_stories(&subject, selection->range, alerts, error))
        return NULL;
    return g_steal_pointer(&alerts);
}
