/* The inside of a Monitor, for the files of this folder alone. */
#pragma once

#include "monitor/backend.h"
#include "monitor/monitor.h"

struct Monitor {
    MonitorConfig config;
    gint64 started; /* the monotonic time of monitor_start; 0 for a single command */
    Backend *backend;

    WatchEngine *engine;  /* NULL until it is first needed */
    Corpus engine_corpus; /* the corpus for which the engine parses the watches */

    RedisPublisher *publisher; /* NULL without Redis */
    Webhook *webhook;          /* NULL without a webhook */
    bool has_unpublished;      /* a single command has made changes that Redis lacks */
};

/* Whether RunningConfig lists any live source. */
bool monitor_has_sources(const Monitor *monitor);

/* Stops the watch engine, if it was started. Stop the sinks first. */
void monitor_stop_engine(Monitor *monitor);

/* Fails with ERROR_USAGE if Redis is configured wrongly. It connects to nothing. */
bool monitor_check_sinks(const Monitor *monitor, GError **error);

/* Starts the configured sinks of a running monitor, whose watch engine has been started. */
bool monitor_start_sinks(Monitor *monitor, GError **error);

/* Brings Redis up to date before closing. `need_redis` is as in monitor_close. */
bool monitor_publish_final(Monitor *monitor, bool need_redis, GError **error);

void monitor_stop_sinks(Monitor *monitor);
