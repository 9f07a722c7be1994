#include "window/alert/spikes.h"

#include "index/query/parallel.h"
#include "window/alert/new_stories.h"
#include "window/alert/scan.h"
#include "window/hourly/counting.h"

/* Testing starts this long before the range, because an episode that is under way decides what
 * fires within it. */
enum {
    LEAD_IN_HOURS = 7 * DAY_HOURS
};

typedef struct {
    const CountSubject *subject;
    const GArray *parts; /* of DeltaPart */
    HourSeries *hits;
    HourSeries *totals;
} History;

/* What one thread has counted. */
typedef struct {
    Counting counting;
    HourSeries hits;
    HourSeries totals;
} PartialHistory;

static void count_part(Worker *worker, size_t number, void *data)
{
    const History *history = data;
    const CountSubject *subject = history->subject;
    PartialHistory *own = worker->state;
    if (!own) {
        own = worker->state = g_new0(PartialHistory, 1);
        counting_init(&own->counting, worker->context, query_corpus(subject->query));
    }
    const DeltaPart *part = &g_array_index(history->parts, DeltaPart, number);
    const CountSubject all = {NULL, subject->where, subject->from, subject->to};
    GError *error = NULL;
    if (!counting_add(&own->counting, subject, part, &own->hits, &error) ||
        !counting_add(&own->counting, &all, part, &own->totals, &error))
        worker_fail(worker, error);
}

static void add_partial(Worker *worker, void *data)
{
    const History *history = data;
    g_autofree PartialHistory *own = worker->state;
    hours_add(history->hits, &own->hits, 0);
    hours_add(history->totals, &own->totals, 0);
    hours_clear(&own->hits);
    hours_clear(&own->totals);
    counting_clear(&own->counting);
}

/* Counts the hits of `subject`, and the totals under its `where`, on all idle cores. */
static bool count_history(QueryContext *query_context, const Snapshot *snapshot,
                          const CountSubject *subject, HourSeries *hits, HourSeries *totals,
                          GError **error)
{
    g_autoptr(GArray) parts = delta_between(NULL, snapshot, NULL);
    History history = {subject, parts, hits, totals};
    return parallel_run_calls(
        query_context, &(ParallelLoop){parts->len, count_part, add_partial, &history}, error);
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
