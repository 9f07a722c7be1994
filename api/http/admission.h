/* Limits how many requests of each kind are in progress. The limits add up to less than the limit
 * on connections, so no kind can crowd out another, or the probes, pages and a cluster's requests,
 * which are not counted. Any thread may call these. */
#pragma once

#include "api/command/command.h"
#include "sink/metrics.h"

typedef enum {
    REQUEST_UNCOUNTED,
    REQUEST_EVENT_STREAM,
    REQUEST_READ,       /* a command that reads, until its reply proves to be long */
    REQUEST_LONG_REPLY, /* a reply that is streamed at the pace of its client */
    REQUEST_WRITE,
    REQUEST_KIND_COUNT,
} RequestKind;

/* The owner initialises it to zero. */
typedef struct {
    atomic_uint in_progress[REQUEST_KIND_COUNT];
    _Atomic uint64_t refused[REQUEST_KIND_COUNT];
} HttpAdmission;

/* What a request for the command is counted as when it arrives. */
RequestKind admission_kind_of(const Command *command);

/* Counts a request as `kind` in place of `*current`, which starts as REQUEST_UNCOUNTED and must end
 * as that. Past the limit, it changes nothing and fails with ERROR_UNAVAILABLE. */
bool admission_count_as(HttpAdmission *admission, RequestKind *current, RequestKind kind,
                        GError **error);

void admission_write_metrics(const HttpAdmission *admission, Metrics *metrics);
