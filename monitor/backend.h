/* Where a monitor's stories are kept. local_backend.c implements this interface with one data
 * directory, and cluster_backend.c with the shards of a cluster. backend_open chooses between them,
 * and the rest of the monitor does not know which it has.
 *
 * Any thread may use the backend of a running monitor. That of a single command belongs to one
 * thread, and takes the directory's write lock only when a method needs it. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/source.h"
#include "index/store/check.h"
#include "monitor/config.h"
#include "window/maintenance_request.h"

typedef struct Backend Backend;

typedef struct {
    WindowStatistics window;
    StoreStatistics store;
    SourceProgress progress; /* how far the stories that queries see trail the live sources */
    char *failure;           /* the storage's fatal error, or NULL; the caller frees it */
    char *missing_shard;     /* why queries cannot be answered now, or NULL; the caller frees it */
    char *damage;            /* as snapshot_damage gives it; the caller frees it */
    char *notices; /* what `announce` was given on any node, or NULL; the caller frees it */
} BackendStatus;

typedef struct {
    /* Returns a new reference to all stories as they are now. It waits for other processes no
     * longer than until `deadline`, as base/threads.h has them. */
    Snapshot *(*snapshot)(Backend *backend, int64_t deadline, GError **error);
    /* Does the same, but may return a sharded snapshot (index/store/shards.h), which must not
     * outlive the backend. */
    Snapshot *(*sharded_snapshot)(Backend *backend, int64_t deadline, GError **error);
    /* Returns the snapshot that the watches start on. It may be empty, if the follower will be
     * given the real one later. */
    Snapshot *(*initial_snapshot)(Backend *backend, GError **error);
    /* Returns CORPUS_UNDECIDED if nothing has been stored yet. */
    Corpus (*corpus)(Backend *backend);
    /* Returns a new object, as store_reject_counts does. In a single command, `snapshot` must have
     * succeeded first. */
    json_t *(*reject_counts)(Backend *backend);

    /* Prepares to write stories of that corpus. Fails with ERROR_USAGE if it holds the other. */
    bool (*set_corpus)(Backend *backend, Corpus corpus, GError **error);
    /* Returns a new writer, once `set_corpus` has succeeded. */
    Writer *(*writer)(Backend *backend);
    /* Works as store_maintain does. */
    bool (*maintain)(Backend *backend, const MaintenanceRequest *request, MaintenanceReport *report,
                     GError **error);
    /* Works as store_check does, or with `repair` as store_repair does. */
    CheckReport *(*check)(Backend *backend, bool repair, GError **error);

    /* Has `follower` called with each new snapshot, as store_follow does. The snapshots may be
     * sharded. NULL stops the calls. */
    void (*follow)(Backend *backend, StoreFollower follower, void *context);
    /* Returns once the follower has been given every change that was made before this call. */
    bool (*refresh)(Backend *backend, GError **error);
    /* Prepares for the last update of Redis before closing. Sets `publish` to false if that update
     * is left to another process. Otherwise all that a snapshot holds is durable on return. */
    bool (*prepare_final_publish)(Backend *backend, bool *publish, GError **error);

    /* Given how far the live sources have read, says how far the follower's snapshots have come.
     * Only a running monitor calls it. */
    SourceProgress (*progress)(Backend *backend, SourceProgress read);
    /* `read` is how far the live sources have read. Only a running monitor calls it. */
    BackendStatus (*status)(Backend *backend, SourceProgress read);
    /* Shows lines about this process's sources to the others that share the stories. The method is
     * NULL if there are none. */
    void (*announce)(Backend *backend, const char *lines);
    /* Whether this process raises the alerts, of the several that share the stories. The method is
     * NULL if the backend elects no leader. */
    bool (*is_leader)(Backend *backend);
    /* Works as cluster_count_watches does. Only a running monitor calls it. The method is NULL if
     * the watch engine counts all stories by itself. */
    const ShardSource *(*count_watches)(Backend *backend, int64_t retain);

    /* Makes everything durable and frees the backend, also if that fails. */
    bool (*close)(Backend *backend, GError **error);
} BackendMethods;

/* An implementation has this as the first member of its own struct. */
struct Backend {
    const BackendMethods *methods;
    bool is_shared;  /* processes on other machines may be using the directory */
    bool was_locked; /* a method has failed because another process is writing the directory */
};

/* Opens the cluster if the directory holds one, and otherwise the local store. `running` is NULL
 * for a single command. Both configurations outlive the backend. */
Backend *backend_open(const StorageConfig *storage, const RunningConfig *running, GError **error);

/* Fails with ERROR_NOT_FOUND, and advice for the user, if there is no such directory. */
bool backend_check_directory(const char *directory, GError **error);

/* The configuration of the windows that a backend opens. */
WindowConfig backend_window_config(const StorageConfig *storage, const RunningConfig *running);

/* The two implementations, with the arguments of backend_open. */
Backend *local_backend_open(const StorageConfig *storage, const RunningConfig *running,
                            GError **error);
Backend *cluster_backend_open(const StorageConfig *storage, const RunningConfig *running,
                              GError **error);

/* Borrows the window of a running monitor's local backend. */
Window *local_backend_window(Backend *backend);

/* Borrows the cluster. Returns NULL if the backend is of another kind. */
Cluster *cluster_backend_cluster(Backend *backend);
