/* Describes an operation that changes or copies a whole store, such as a prune or a backup. */
#pragma once

#include "index/query/removal.h"
#include "index/store/maintenance.h"

typedef enum {
    MAINTENANCE_COMPACT,
    MAINTENANCE_PRUNE,
    MAINTENANCE_BACKUP,
    MAINTENANCE_REMOVE,
} MaintenanceKind;

/* One of the operations as a value, so that a cluster can hand it to each of its shards. */
typedef struct {
    MaintenanceKind kind;
    int64_t before;         /* for MAINTENANCE_PRUNE */
    const char *target;     /* for MAINTENANCE_BACKUP */
    RemovalRequest removal; /* for MAINTENANCE_REMOVE */
} MaintenanceRequest;

/* The request's kind says which member is filled. */
typedef union {
    CompactReport compact;
    PruneReport prune;
    BackupReport backup;
    RemovalReport removal;
} MaintenanceReport;

/* `directory` is the data directory, which for a shard is its cluster's. */
bool store_maintain(Store *store, const char *directory, const MaintenanceRequest *request,
                    MaintenanceReport *report, GError **error);
