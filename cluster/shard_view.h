/* Looks at one shard, wherever it is: held by this process, with another node, or only in its
 * files. Any thread may call these functions. Errors do not name the shard. */
#pragma once

#include "cluster/state.h"

/* One shard at one moment. Zero it to begin. */
typedef struct {
    Outline outline;
    Snapshot *stories; /* NULL if another node has them, under a pin */
    ShardOwner owner;
    bool is_held; /* by this process */
} ShardView;

void shard_view_clear(ShardView *view);

typedef struct {
    PinName pin;
    PeerLimits limits;
    bool is_stopped; /* the cluster is known to be, so the files are read whoever is named */
    /* If `report` is not NULL, it gets the shard's answer to `sums_request` (shard_reports.h), and
     * the view is of the stories that the report covers. */
    Slice sums_request;
    Buffer *report;
} ViewRequest;

bool shard_view_take(ShardView *view, Cluster *cluster, unsigned number, const ViewRequest *request,
                     GError **error);

/* Views what the shard's manifest covers, and asks no node. */
bool shard_view_take_durable(ShardView *view, Cluster *cluster, unsigned number, GError **error);

/* Returns a new reference to the view's stories, which it asks their node for if need be. */
Snapshot *shard_view_fetch(const ShardView *view, Cluster *cluster, unsigned number,
                           GError **error);

/* Does one shard's part of cluster_tidy_listings. */
void shard_view_tidy_listing(const ShardView *view, Cluster *cluster, unsigned number);

/* Has the node of the view's stories answer the query. */
bool shard_view_ask(const ShardView *view, Cluster *cluster, unsigned number,
                    const ShardQuery *query, GError **error);

/* Works as arrivals_list does, unless the view's node does not answer. `earlier` may be NULL. */
void shard_view_list_arrivals(const ShardView *view, Cluster *cluster, unsigned number,
                              const ShardView *earlier, TimeRange range, Buffer *list);

/* Tells the shard's node which pins this process still holds, if it answers at once. */
void shard_view_release_pins(Cluster *cluster, unsigned number);
