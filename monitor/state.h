/* The inside of a Monitor, for the files of this folder alone. */
#pragma once

#include "monitor/backend.h"
#include "monitor/monitor.h"
#include "monitor/status_checks.h"
#include "monitor/tone_filler.h"
#include "sink/webhook/webhooks.h"

struct Monitor {
    MonitorConfig config;
    gint64 started; /* the monotonic time of monitor_start; 0 for a single command */
    Backend *backend;
    StatusChecks *checks;    /* NULL for a single command */
    GPtrArray *lexicons;     /* those of the configuration, until they are stored; or NULL */
    ToneFiller *tone_filler; /* NULL for a single command */

    WatchEngine *engine;  /* NULL until it is first needed */
    Corpus engine_corpus; /* the corpus for which the engine parses the watches */

    Ownership *ownership;      /* NULL without Redis */
    bool prefix_checked;       /* monitor_check_prefix has succeeded */
    RedisPublisher *publisher; /* NULL without Redis, and until it is first needed */

    /* These are NULL and 0 for a single command. */
    GPtrArray *destinations;
    int64_t destinations_since; /* as `since` in WebhooksConfig */
    Webhooks *webhooks;

    /* What a single command has done that Redis lacks. */
    bool has_unpublished;
    GStrv removed_watches; /* or NULL; these alone do not set has_unpublished */
};

/* Whether RunningConfig lists any live source. */
bool monitor_has_sources(const Monitor *monitor);

/* Puts the configured lexicons in the place of the directory's, if there are any. */
bool monitor_store_lexicons(Monitor *monitor, GError **error);

/* Stops the watch engine, if it was started. Stop the sinks first. */
void monitor_stop_engine(Monitor *monitor);

/* Completes the configuration of Redis and the webhooks, and fails with ERROR_USAGE if that is
 * wrong. It connects to nothing. */
bool monitor_prepare_sinks(Monitor *monitor, GError **error);

/* Fails if the Redis prefix holds another directory's data. It is called before anything is
 * changed: by a running monitor before it opens its backend, and by a single command before each
 * change. On a monitor that is already running it does nothing. */
bool monitor_check_prefix(Monitor *monitor, GError **error);

/* Starts the configured sinks of a running monitor, whose watch engine has been started. */
bool monitor_start_sinks(Monitor *monitor, GError **error);

/* Brings Redis up to date before closing. `need_redis` is as in monitor_close. */
bool monitor_publish_final(Monitor *monitor, bool need_redis, GError **error);

void monitor_stop_sinks(Monitor *monitor);
