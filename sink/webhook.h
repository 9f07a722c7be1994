/* Posts each new alert to a URL as a Slack-compatible message (docs/alerts.md), in order, from a
 * thread of its own, and retries while the receiver is away. Any thread may call these. */
#pragma once

#include "window/watch/engine.h"

typedef struct Webhook Webhook;

typedef struct {
    const char *url;      /* --webhook; its path is a secret, so never show it */
    const char *url_file; /* --webhook-file: a file that holds the URL instead */
    /* NULL, or whether alerts are left to another monitor just now. */
    bool (*defers)(void *context);
    void *context;
} WebhookConfig;

/* Fails with ERROR_USAGE unless the URL is http or https. `engine` outlives the webhook. */
Webhook *webhook_start(const WebhookConfig *config, WatchEngine *engine, GError **error);

/* Gives waiting alerts one last try, for a few seconds at most. */
void webhook_stop(Webhook *webhook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Webhook, webhook_stop)

typedef struct {
    uint64_t delivered;
    uint64_t retries;
    uint64_t dropped; /* refused for good, or retried for too long */
} WebhookStats;

WebhookStats webhook_stats(Webhook *webhook);
