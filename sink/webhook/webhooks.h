/* Delivers a running monitor's alerts to its webhooks (docs/webhooks.md).
 *
 *     state/alerts --this module's thread--> an outbox for each destination --its sender--> HTTP
 *
 * The watch engine saves an alert before it shows it, and each outbox remembers how far it has
 * read, so an alert is taken exactly once. Any thread may call these functions. */
#pragma once

#include "sink/webhook/sender.h"
#include "window/watch/engine.h"

typedef struct Webhooks Webhooks;

typedef struct {
    const GPtrArray *destinations; /* of Destination; it may be empty */
    const char *directory;         /* the data directory */
    /* A destination that is new to the directory gets the alerts that were raised from this time
     * on, in milliseconds since 1970. */
    int64_t since;
    bool is_shared; /* other monitors use the outboxes of this same directory */
    /* If it returns true, another monitor is expected to post the new alerts, and this one does so
     * only if it takes that one's place. */
    bool (*defers)(void *context);
    void *context;
} WebhooksConfig;

/* `engine` and what `config` points to outlive the result. */
Webhooks *webhooks_start(const WebhooksConfig *config, WatchEngine *engine);

/* Posts what it can for a few seconds at most, and leaves the rest to the next start. */
void webhooks_stop(Webhooks *webhooks);

typedef struct {
    GArray *senders; /* of SenderStats, for each destination */
    /* The watches that name a webhook which this monitor lacks, and a sentence about them, which is
     * NULL if there are none. */
    size_t misrouted_watches;
    char *misrouted;
} WebhooksStatus;

/* The caller clears the result. */
WebhooksStatus webhooks_status(Webhooks *webhooks);
void webhooks_status_clear(WebhooksStatus *status);
