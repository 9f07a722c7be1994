/* Compacting, pruning and backing up. All are safe during ingest and durable when they return. */
#pragma once

#include "index/store/store.h"

typedef struct {
    size_t segments_before;
    size_t segments_after;
    uint64_t bytes_before;
    uint64_t bytes_after;
} CompactReport;

/* Merges every month into as few files as their bound allows, without replaced stories. */
bool store_compact(Store *store, CompactReport *report, GError **error);

typedef struct {
    int64_t before; /* the start of the oldest month that may remain */
    size_t months;
    size_t segments;
    uint64_t stories;
    uint64_t bytes;
} PruneReport;

/* Drops the UTC months that end at or before `before`, tombstones included. It works on a full
 * disk. */
bool store_prune(Store *store, int64_t before, PruneReport *report, GError **error);

typedef struct {
    size_t segments;
    uint64_t stories;
    uint64_t bytes;
} BackupReport;

/* Fails with ERROR_USAGE unless the folder is missing or empty. */
bool backup_may_go_to(const char *path, GError **error);

/* Makes `target`, which is missing or empty, a data directory with the current snapshot, its
 * positions and the side files. What it copies is verified. */
bool store_backup(Store *store, const char *target, BackupReport *report, GError **error);
