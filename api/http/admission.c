#include "api/http/admission.h"

#include "api/limits.h"
#include "base/error.h"

G_STATIC_ASSERT(LIMIT_HTTP_EVENT_STREAMS + LIMIT_HTTP_READS + LIMIT_HTTP_LONG_REPLIES +
                    LIMIT_HTTP_WRITES <
                LIMIT_HTTP_CONNECTIONS);

static const struct {
    unsigned limit;
    const char *label;
    const char *plural;
} kinds[REQUEST_KIND_COUNT] = {
    [REQUEST_EVENT_STREAM] = {LIMIT_HTTP_EVENT_STREAMS, "event_stream", "event streams"},
    [REQUEST_READ] = {LIMIT_HTTP_READS, "read", "queries"},
    [REQUEST_LONG_REPLY] = {LIMIT_HTTP_LONG_REPLIES, "long_reply", "exports and long replies"},
    [REQUEST_WRITE] = {LIMIT_HTTP_WRITES, "write", "changes"},
};

RequestKind admission_kind_of(const Command *command)
{
    if (command->flags & COMMAND_ENDLESS)
        return REQUEST_EVENT_STREAM;
    return command->access == ACCESS_READ ? REQUEST_READ : REQUEST_WRITE;
}

bool admission_count_as(HttpAdmission *admission, RequestKind *current, RequestKind kind,
                        GError **error)
{
    if (kind != REQUEST_UNCOUNTED &&
        atomic_fetch_add(&admission->in_progress[kind], 1) >= kinds[kind].limit) {
        admission->in_progress[kind]--;
        admission->refused[kind]++;
        return FAIL(error, ERROR_UNAVAILABLE,
                    "the monitor is serving %u %s, which is its limit; try again",
                    kinds[kind].limit, kinds[kind].plural);
    }
    if (*current != REQUEST_UNCOUNTED)
        admission->in_progress[*current]--;
    *current = kind;
    return true;
}

void admission_write_metrics(const HttpAdmission *admission, Metrics *metrics)
{
    metrics_family(metrics, "http_requests", METRIC_GAUGE, "Requests in progress.");
    for (int kind = REQUEST_UNCOUNTED + 1; kind < REQUEST_KIND_COUNT; kind++)
        metrics_sample(metrics, admission->in_progress[kind], "kind", kinds[kind].label, NULL);
    metrics_family(metrics, "http_refused_total", METRIC_COUNTER,
                   "Requests refused because too many of their kind were in progress.");
    for (int kind = REQUEST_UNCOUNTED + 1; kind < REQUEST_KIND_COUNT; kind++)
        metrics_sample(metrics, (double)admission->refused[kind], "kind", kinds[kind].label, NULL);
}
