/* A shard that this process writes: an ordinary data directory with its window, and an owner
 * file that says where to reach it. Any thread may use a shard that it has borrowed (state.h). */
#pragma once

#include "cluster/listing.h"
#include "cluster/outline.h"
#include "cluster/owner.h"
#include "cluster/pins.h"
#include "window/watch/shard_reports.h"
#include "window/window.h"

#include <pthread.h>
#include <stdatomic.h>

/* What one process can ask of a shard's owner. wire.h describes the bodies. */
typedef enum {
    SHARD_REQUEST_PING,      /* only proves that the owner is there */
    SHARD_REQUEST_OUTLINE,   /* pins the newest snapshot, and returns its outline */
    SHARD_REQUEST_SUMS,      /* does the same, and adds a report of the watches' sums */
    SHARD_REQUEST_QUERY,     /* runs one step of a query on a pinned snapshot */
    SHARD_REQUEST_LIST,      /* returns the segments of a pinned snapshot */
    SHARD_REQUEST_ARRIVALS,  /* returns the streamed stories that are new in a pinned snapshot */
    SHARD_REQUEST_DELIVER,   /* writes records, and returns once a manifest covers them */
    SHARD_REQUEST_POSITIONS, /* returns the positions in the newest manifest */
    SHARD_REQUEST_MAINTAIN,  /* runs store_maintain */
    SHARD_REQUEST_COUNT,
} ShardRequestKind;

typedef struct {
    char *directory;
    Window *window;
    ShardOwner owner;
    int owner_lock; /* from shard_owner_lock, or -1 */
    /* The shard consumer sets `answers`, `current` and `lag`. `answers` is false until the shard
     * has read again what a dead owner had shown but not written, so that no count ever falls.
     * `current`, `lag` and `taken_over`, which it also sets, are as in Outline. */
    atomic_bool answers;
    atomic_bool taken_over;
    atomic_bool current;
    _Atomic int64_t lag;
    unsigned borrowers;   /* guarded by the cluster's lock */
    pthread_mutex_t lock; /* guards `notices` */
    char *notices;        /* as in Outline */
    ShardPins *pins;
    ShardCounter *counter;    /* borrowed; NULL unless a node holds the shard */
    pthread_mutex_t counting; /* makes the counter see the snapshots in their order */
} Shard;

/* `url` is this node's, or NULL for a command that writes a stopped cluster. */
Shard *shard_open(const WindowConfig *config, Corpus corpus, const char *url, GError **error);

/* Makes everything durable and, if the shard answers, takes the URL out of the owner file. Frees
 * the shard, even if that fails. */
bool shard_close(Shard *shard, GError **error);

/* Frees a shard that another process may have taken, and writes nothing. */
void shard_abandon(Shard *shard);

/* Sets the notices of later outlines. */
void shard_announce(Shard *shard, const char *lines);

/* Returns a new reference to the newest snapshot, and fills a cleared outline of it. If `report` is
 * not NULL, it gets the counter's answer to `sums_request`. Fails with ERROR_UNAVAILABLE while the
 * shard catches up. */
Snapshot *shard_outline(Shard *shard, Slice sums_request, Buffer *report, Outline *outline,
                        GError **error);

/* Serves a request, and appends its reply. While the shard catches up, it serves only a ping. */
bool shard_serve(Shard *shard, ShardRequestKind kind, Slice request, Buffer *reply, GError **error);
