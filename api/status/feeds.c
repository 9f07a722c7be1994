#include "api/status/feeds.h"

#include "api/command/values.h"
#include "index/time/calendar.h"

static json_t *time_or_null(int64_t time, GTimeZone *zone)
{
    return time ? value_time(time, zone) : json_null();
}

json_t *feeds_to_json(const PollStatus *status, GTimeZone *zone)
{
    json_t *feeds = json_array();
    for (size_t i = 0; i < status->count; i++) {
        const FeedStatus *feed = &status->feeds[i];
        json_t *row = json_object();
        json_object_set_new(row, "url", value_text(feed->name));
        json_object_set_new(row, "title", value_text(feed->title));
        json_object_set_new(row, "last_success", time_or_null(feed->last_success, zone));
        json_object_set_new(row, "error", value_text(feed->error));
        json_object_set_new(row, "last_failure", time_or_null(feed->last_failure, zone));
        json_object_set_new(row, "failures", value_count(feed->failures));
        json_object_set_new(row, "next_poll", time_or_null(feed->next_poll, zone));
        json_object_set_new(row, "records", value_count(feed->records));
        json_array_append_new(feeds, row);
    }
    return feeds;
}

void feeds_add_problem(const PollStatus *status, json_t *problems)
{
    const FeedStatus *worst = NULL;
    size_t failing = 0;
    for (size_t i = 0; i < status->count; i++) {
        const FeedStatus *feed = &status->feeds[i];
        failing += feed->error != NULL;
        worst = feed->error && (!worst || feed->failures > worst->failures) ? feed : worst;
    }
    if (!worst)
        return;
    g_autofree char *sentence =
        g_strdup_printf("Feeds: %zu of %zu failing%s %s: %s", failing, status->count,
                        failing > 1 ? ", such as" : ":", worst->name, worst->error);
    json_array_append_new(problems, value_text(sentence));
}

typedef enum {
    FEED_UP,
    FEED_LAST_SUCCESS,
    FEED_LAST_FAILURE,
    FEED_POLLS,
    FEED_ERRORS,
    FEED_RECORDS,
    FEED_METRIC_COUNT,
} FeedMetric;

static const struct {
    const char *name;
    MetricType type;
    const char *help;
} families[FEED_METRIC_COUNT] = {
    [FEED_UP] = {"feed_up", METRIC_GAUGE, "0 if the feed's latest poll failed."},
    [FEED_LAST_SUCCESS] = {"feed_last_success_timestamp_seconds", METRIC_GAUGE,
                           "When it last answered well; 0 if it never has."},
    [FEED_LAST_FAILURE] = {"feed_last_error_timestamp_seconds", METRIC_GAUGE,
                           "When a poll last failed; 0 if none has."},
    [FEED_POLLS] = {"feed_polls_total", METRIC_COUNTER, "Polls."},
    [FEED_ERRORS] = {"feed_errors_total", METRIC_COUNTER, "Polls that failed."},
    [FEED_RECORDS] = {"feed_records_total", METRIC_COUNTER, "New and edited items."},
};

static double measure(const FeedStatus *feed, FeedMetric metric)
{
    const double values[FEED_METRIC_COUNT] = {
        [FEED_UP] = !feed->error,
        [FEED_LAST_SUCCESS] = (double)feed->last_success / SECOND_MS,
        [FEED_LAST_FAILURE] = (double)feed->last_failure / SECOND_MS,
        [FEED_POLLS] = (double)feed->polls,
        [FEED_ERRORS] = (double)feed->errors,
        [FEED_RECORDS] = (double)feed->records,
    };
    return values[metric];
}

void feeds_write_metrics(const PollStatus *status, Metrics *metrics)
{
    for (FeedMetric metric = 0; metric < FEED_METRIC_COUNT && status->count; metric++) {
        metrics_family(metrics, families[metric].name, families[metric].type,
                       families[metric].help);
        for (size_t i = 0; i < status->count; i++)
            metrics_sample(metrics, measure(&status->feeds[i], metric), "feed",
                           status->feeds[i].name, NULL);
    }
}
