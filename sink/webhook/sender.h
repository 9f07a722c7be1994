/* Empties one destination's outbox. A thread of its own posts the alerts, and retries
 * while the receiver is unavailable, so no destination waits for another. Any thread may call these
 * functions. */
#pragma once

#include "sink/webhook/outbox.h"
#include "sink/webhook/poster.h"

typedef struct Sender Sender;

/* Takes the outbox. `destination` outlives the sender. Where several monitors share the directory,
 * `defers` says whether another one is to post; otherwise it is NULL. */
Sender *sender_start(const Destination *destination, Outbox *outbox, bool (*defers)(void *context),
                     void *context);

/* Lets the sender post until `deadline`, a value of g_get_monotonic_time, but not retry. */
void sender_begin_stop(Sender *sender, int64_t deadline);

/* Waits for that to end. What still waits is left in the outbox's files. */
void sender_free(Sender *sender);

/* As outbox_read_up_to. In a shared directory, it first reads what other monitors have done. */
int64_t sender_read_up_to(Sender *sender);

/* As outbox_add. It takes `alerts`, because two threads may not share a JSON value. */
void sender_add(Sender *sender, json_t *alerts, int64_t read_up_to);

/* The counters run from the start of this process. */
typedef struct {
    const char *name; /* both strings live as long as the destination */
    const char *format;
    size_t waiting;
    int64_t oldest; /* when the oldest waiting alert was raised; 0 if there is none */
    uint64_t delivered;
    uint64_t retries;
    uint64_t dropped;                 /* alerts that were refused, too old or too many */
    char problem[POST_PROBLEM_BYTES]; /* why the last attempt failed; empty if it did not */
} SenderStats;

/* It never waits for the disk or the network. */
SenderStats sender_stats(Sender *sender);
