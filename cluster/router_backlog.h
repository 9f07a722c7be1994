/* Measures how far all the cluster's routers together are behind the users' topics. It asks Kafka
 * and not the nodes, so it includes the partitions of a node that holds no shard, or has died. It
 * also keeps the copy of the routers' offsets (router_offsets.h). One thread uses it. */
#pragma once

#include "cluster/router.h"

typedef struct RouterBacklog RouterBacklog;

/* The configuration outlives the backlog. Fails with ERROR_USAGE. */
RouterBacklog *router_backlog_new(const RouterConfig *config, GError **error);

/* Saves the offsets a last time, so stop this node's router first. */
void router_backlog_free(RouterBacklog *backlog);

typedef struct {
    int64_t lag;    /* the messages that no router has committed yet */
    bool caught_up; /* all that was in the topics when the measuring began has been committed */
} RoutingProgress;

/* Measures again if that is due, and returns the latest figures. It may block for as long as
 * CLUSTER_OFFSETS_TIMEOUT. */
RoutingProgress router_backlog_measure(RouterBacklog *backlog);
