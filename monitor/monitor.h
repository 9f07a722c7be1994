/* The core that every command works on: stories, the watches over them, and the watches' sinks.
 *
 *     live sources, replay, ingest --> backend --snapshots--> watch engine --> Redis, webhooks
 *
 * A running monitor (monitor_start) has all of its parts from the start, and any thread may use it.
 * A monitor for a single command (monitor_new) belongs to one thread, and opens each part when it
 * is first needed. monitor/status.h says how a running monitor is doing. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/source.h"
#include "index/store/check.h"
#include "monitor/config.h"
#include "window/maintenance_request.h"

typedef struct Monitor Monitor;

/* Lifecycle (monitor.c) */

/* Opens the storage for writing, adds the configured watches, and starts the watch engine and the
 * sinks. If the Redis prefix holds another directory's data, it fails before it writes anything. */
Monitor *monitor_start(const MonitorConfig *config, GError **error);

/* Checks the configuration, but takes no lock and writes nothing yet. Each function that changes
 * the directory first fails if the Redis prefix holds another directory's data. */
Monitor *monitor_new(const MonitorConfig *config, GError **error);

/* Starts the live sources of a running monitor. `url` is where other processes reach its HTTP
 * server. */
void monitor_start_sources(Monitor *monitor, const char *url);

/* Stops all the sources that monitor_start_sources started, and fails with the first of their
 * errors. Sets `counts` to what became of the records that they read. */
bool monitor_stop_sources(Monitor *monitor, WindowCounts *counts, GError **error);

/* Makes everything durable, brings Redis up to date, and frees the monitor, also if that fails.
 * Stop the servers and the sources first. An unreachable Redis is a failure if `need_redis` is set,
 * and otherwise a warning. */
bool monitor_close(Monitor *monitor, bool need_redis, GError **error);

const MonitorConfig *monitor_config(const Monitor *monitor);
const char *monitor_directory(const Monitor *monitor);
bool monitor_is_running(const Monitor *monitor);

/* Stories (stories.c) */

/* Fails with ERROR_NOT_FOUND if the directory does not exist. */
bool monitor_check_directory(const Monitor *monitor, GError **error);

/* Whether processes on other machines may be using the directory too. */
bool monitor_is_shared(const Monitor *monitor);

/* Whether a call has failed because another process is writing the directory. */
bool monitor_was_locked(const Monitor *monitor);

/* Returns a new reference to all stories as they are now. */
Snapshot *monitor_snapshot(Monitor *monitor, GError **error);

/* Does the same, but waits for a cluster's shards no longer than until a query's deadline, which is
 * a value of g_get_monotonic_time, or 0 for none. */
Snapshot *monitor_snapshot_by(Monitor *monitor, int64_t deadline, GError **error);

/* Does the same, but leaves a cluster's stories with their nodes. index/store/shards.h says what
 * such a snapshot is good for. Release it before the monitor is closed. */
Snapshot *monitor_sharded_snapshot(Monitor *monitor, int64_t deadline, GError **error);

/* What the directory holds. One that holds nothing yet is taken to be for stories. */
Corpus monitor_corpus(Monitor *monitor);

/* Returns a new object, as store_reject_counts does. In a single command, monitor_snapshot must
 * have succeeded first. */
json_t *monitor_reject_counts(Monitor *monitor);

/* Prepares to write. Fails with ERROR_USAGE if the directory or its watches are for the other
 * corpus. */
bool monitor_set_corpus(Monitor *monitor, Corpus corpus, GError **error);

/* Returns a new writer for one source, once monitor_set_corpus has succeeded. Free it before the
 * monitor is closed. */
Writer *monitor_writer(Monitor *monitor);

/* Works as store_maintain does. */
bool monitor_maintain(Monitor *monitor, const MaintenanceRequest *request,
                      MaintenanceReport *report, GError **error);

/* Works as store_check does, or with `repair` as store_repair does. */
CheckReport *monitor_check(Monitor *monitor, bool repair, GError **error);

/* Borrows the cluster, so that the HTTP server can pass on what other nodes send. Returns NULL if
 * the directory is not a cluster's. */
Cluster *monitor_cluster(const Monitor *monitor);

/* Watches (watches.c) */

/* Borrows the watch engine, which it starts if need be. It cannot fail on a running monitor. */
WatchEngine *monitor_engine(Monitor *monitor, GError **error);

/* Adds an array of Watch to the directory's list, as watch_list_add does. */
bool monitor_add_watches(Monitor *monitor, const GPtrArray *watches, GError **error);

/* Saves one watch in that place, as watch_list_put does. */
bool monitor_put_watch(Monitor *monitor, const Watch *watch, WatchPlace place, GError **error);

/* Removes watches from the directory's list, as watch_list_remove does. */
bool monitor_remove_watches(Monitor *monitor, const char *const *names, GError **error);

/* Sinks (sinks.c) */

/* Borrows the array of Destination of a running monitor, which does not change. */
GPtrArray *monitor_destinations(const Monitor *monitor);

/* Call it after changing stories. A running monitor waits until its watches and Redis
 * show the change. If that fails, the change still stands and they will catch up later. In a single
 * command it cannot fail, because the publishing is left to monitor_close. */
bool monitor_publish(Monitor *monitor, GError **error);

/* Works as monitor_publish does, after monitor_add_watches. A running monitor waits until those
 * watches' histories are counted, or `cancelled` is set, which may be NULL. If some get less than
 * their whole history in Redis, it sets `*notice` to a new sentence that says so. */
bool monitor_publish_added(Monitor *monitor, const GPtrArray *watches, const atomic_bool *cancelled,
                           char **notice, GError **error);

/* Works as monitor_publish_added does, but waits only until the engine lists the watches. */
bool monitor_publish_listed(Monitor *monitor, GError **error);

/* Works as monitor_publish does, after monitor_remove_watches. It waits for no other watch. */
bool monitor_publish_removed(Monitor *monitor, const char *const *names, GError **error);
