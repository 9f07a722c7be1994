/* Confirms one candidate for a spike, on the caller's thread if that is quick and otherwise on a
 * thread of its own. A slow query needs as long to read a day's stories as it did to count them.
 * One thread, the owner's, calls these functions. */
#pragma once

#include "base/threads.h"
#include "window/alert/rule.h"

typedef enum {
    CHECK_NEW,
    CHECK_TOO_SLOW, /* it ran out of time, and waits for a thread */
    CHECK_RUNNING,
    CHECK_DONE,
} CheckStage;

typedef struct {
    RuleSubject subject; /* its queries are borrowed, and its query context is not used */
    Snapshot *snapshot;  /* the check's reference to subject.snapshot */
    RuleCandidate candidate;
    ToneModel *tone_model; /* for the check's own thread; NULL until it has proved too slow */
    bool may_alert;
    _Atomic CheckStage stage;

    /* These are as in rule_confirm. The owner may read them at CHECK_DONE. */
    Hour last_spike;
    Alert *alert;
    GError *failure;

    bool has_thread;
    pthread_t thread;
    atomic_bool cancelled;
    void (*on_done)(void *context);
    void *context;
} SpikeCheck;

SpikeCheck *spike_check_new(const RuleSubject *subject, Snapshot *snapshot,
                            const RuleCandidate *candidate, bool may_alert);

/* Cancels the check if it is running, and waits for its thread. */
void spike_check_free(SpikeCheck *check);

/* Runs a new check within the deadline of `query_context`. It is then done, or too slow. */
void spike_check_try(SpikeCheck *check, QueryContext *query_context, Hour last_spike);

/* Runs a check that was too slow on a new thread, which calls `on_done` at its end. */
void spike_check_start(SpikeCheck *check, void (*on_done)(void *context), void *context);
