/* Posts each new alert to a URL as a Slack-compatible message (docs/alerts.md). A thread of its own
 * posts them in order, and retries while the receiver is unavailable. The data directory
 * records how far it has come, so a restart loses no alert. Any thread may call these
 * functions. */
#pragma once

#include "window/watch/engine.h"

typedef struct Webhook Webhook;

typedef struct {
    const char *url;       /* --webhook; its path is a secret, so never show it */
    const char *url_file;  /* --webhook-file: a file that holds the URL instead */
    const char *directory; /* the data directory */
    bool is_shared;        /* other monitors post the alerts of this same directory */
    /* Called before each alert is posted. If it returns true, another monitor is expected to post
     * the alert, and this one does so only if it soon takes that one's place. It may be NULL. */
    bool (*defers)(void *context);
    void *context;
} WebhookConfig;

/* Fails with ERROR_USAGE unless the URL is http or https. `engine` outlives the webhook. */
Webhook *webhook_start(const WebhookConfig *config, WatchEngine *engine, GError **error);

/* Tries once more to post the pending alerts, for a few seconds at most, and frees the webhook. */
void webhook_stop(Webhook *webhook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Webhook, webhook_stop)

typedef struct {
    uint64_t delivered;
    uint64_t retries;
    uint64_t dropped; /* alerts that were refused permanently, or retried for too long */
} WebhookStats;

WebhookStats webhook_stats(Webhook *webhook);
