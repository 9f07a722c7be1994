/* Applies a watch's rules to its recent stories once, on the caller's thread if that is quick and
 * otherwise on a thread of its own. A slow query needs as long to read a day's stories as it did to
 * count them. One thread, the owner's, calls these functions. */
#pragma once

#include "base/threads.h"
#include "window/alert/memory.h"
#include "window/alert/subject.h"

/* The hours to test. A rule whose first hour is HOUR_NO_END is not applied. */
typedef struct {
    Hour unusual_from; /* for `spike` and `tone` */
    Hour stories_from; /* for `every` */
    Hour to;
    Hour remember_from; /* `every` forgets the stories before this hour */
} CheckHours;

typedef enum {
    CHECK_NEW,
    CHECK_TOO_SLOW, /* it ran out of time, and waits for a thread */
    CHECK_RUNNING,
    CHECK_DONE,
} CheckStage;

typedef struct {
    AlertSubject subject; /* its queries are borrowed, and its query context is not used */
    Snapshot *snapshot;   /* the check's reference to subject.snapshot */
    CheckHours hours;
    HourSeries hits;
    HourSeries totals;
    ToneModel *tone_model; /* for the check's own thread; NULL until it has proved too slow */
    _Atomic CheckStage stage;

    /* The owner may read these at CHECK_DONE. After a failure the memory is as it was, and there
     * are no alerts. */
    AlertMemory memory;
    GPtrArray *alerts;
    GError *failure;

    bool has_thread;
    pthread_t thread;
    atomic_bool cancelled;
    void (*on_done)(void *context);
    void *context;
} AlertCheck;

/* Copies the memory, and what it needs of the sums. */
AlertCheck *alert_check_new(const AlertSubject *subject, Snapshot *snapshot, CheckHours hours,
                            const HourSeries *hits, const HourSeries *totals,
                            const AlertMemory *memory);

/* Cancels the check if it is running, and waits for its thread. */
void alert_check_free(AlertCheck *check);

/* Runs a new check within the deadline of `query_context`. It is then done, or too slow. */
void alert_check_try(AlertCheck *check, QueryContext *query_context);

/* Runs a check that was too slow on a new thread, which calls `on_done` at its end. */
void alert_check_start(AlertCheck *check, void (*on_done)(void *context), void *context);
