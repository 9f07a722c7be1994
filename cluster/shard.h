/* A shard that this process writes: an ordinary data directory with its window, and a claim on it.
 * Any thread may use one that it has borrowed (cluster.h). */
#pragma once

#include "cluster/owner.h"
#include "cluster/listing.h"
#include "window/window.h"

#include <stdatomic.h>

/* What one process can ask of a shard's owner. */
typedef enum {
    ERRAND_PING,    /* nothing */
    ERRAND_LIST,    /* listing.h */
    ERRAND_DELIVER, /* a parcel; the reply is the WindowCounts, once a manifest covers it */
    ERRAND_CHORE,   /* index/store/chores.h */
    ERRAND_COUNT,
} Errand;

typedef struct {
    char *directory;
    Window *window;
    Claim claim;
    /* Its keeper sets these. The first is false until the shard has read again what a dead owner
     * had shown but not written, so that no count ever falls. The others are as in Listing. */
    atomic_bool answers;
    atomic_bool current;
    _Atomic int64_t lag;
    unsigned borrowers; /* under the cluster's lock */
} Shard;

/* `url` is this node's, or NULL for a command that writes a stopped cluster. */
Shard *shard_open(const WindowConfig *config, StoreKind kind, const char *url, GError **error);

/* Makes everything durable and withdraws the claim. Frees the shard, also if that fails. */
bool shard_close(Shard *shard, GError **error);

/* Frees a shard that another process may have taken, and writes nothing. */
void shard_abandon(Shard *shard);

/* Fills a cleared listing. This and the next fail with ERROR_UNAVAILABLE while it catches up. */
bool shard_list(Shard *shard, Listing *listing, GError **error);

/* Appends the reply. */
bool shard_serve(Shard *shard, Errand errand, Slice request, Buffer *reply, GError **error);
