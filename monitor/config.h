/* Everything that sets up a monitor. A member that is zero takes its default, unless its comment
 * says otherwise. The monitor copies the struct, and borrows what the struct points to until
 * monitor_close returns. */
#pragma once

#include "sink/redis/publisher.h"
#include "sink/webhook/destination.h"
#include "window/window.h"

typedef struct {
    const char *directory;       /* the data directory; required */
    bool must_exist;             /* fail, rather than create the directory, if it is missing */
    const char *const *lexicons; /* files that replace the directory's, ending with NULL */
    unsigned threads;            /* as in WindowConfig */
    size_t memory;               /* as in WindowConfig */
    int64_t flush_every;         /* as in WindowConfig */
    int64_t retain;              /* as in WindowConfig */
} StorageConfig;

/* What only monitor_start reads. */
typedef struct {
    /* The directory is claimed for this corpus before the watches are read. With CORPUS_UNDECIDED
     * it stays as it is. */
    Corpus corpus;
    const GPtrArray *watches; /* of Watch, to be added to those of the directory; may be NULL */
    const GPtrArray *sources; /* of LiveSource, whose progress the monitor reports; may be NULL */
    bool is_node;             /* this process is a node of the cluster in the directory */
    /* Called on a fatal error of the storage, as in WindowConfig. May be NULL. */
    void (*on_failure)(const GError *error, void *context);
    void *context;
} RunningConfig;

typedef struct {
    StorageConfig storage;
    /* Nothing is published without a URL. The monitor sets `directory` and `is_shared`, and
     * ignores `topics` in a single command. */
    RedisConfig redis;
    int64_t redis_retain;        /* as `retain` in WatchEngineConfig */
    DestinationOptions webhooks; /* where a running monitor posts its alerts */
    Sensitivity sensitivity;     /* required; SENSITIVITY_NORMAL is the usual value */
    RunningConfig running;
} MonitorConfig;
