/* Watches the store's system calls (index/store/disk.h), fails some, and remembers what was synced,
 * so that a power cut can be played out. There is one for the process; any thread may use it. */
#pragma once

#include "index/store/disk.h"

#include <stdbool.h>

/* Starts afresh. `root` is an existing empty folder, within which the store works. */
void faulty_disk_start(const char *root);
void faulty_disk_stop(void);

/* Fails the `nth` call from now (from 1) that changes the disk. */
void faulty_disk_fail_nth(size_t nth, int error_number);

/* Fails that call and every later one, as if the process had died before it. */
void faulty_disk_die_at(size_t nth);

/* Whether either has struck; and how many syncs were tried after one had failed. */
bool faulty_disk_has_struck(void);
size_t faulty_disk_retried_syncs(void);

/* Lets nothing fail any more, and keeps watching. */
void faulty_disk_mend(void);

/* From now on a write fails with ENOSPC unless a file has been removed to make room for it. */
void faulty_disk_fill(void);

/* Calls `action` once, just before the next `call` on a path that holds `needle`. */
void faulty_disk_before(DiskCall call, const char *needle, void (*action)(void *context),
                        void *context);

typedef enum {
    POWER_CUT_LOSES_ALL,      /* only synced names and synced contents survive */
    POWER_CUT_KEEPS_NAMES,    /* every name survives, with only its synced contents */
    POWER_CUT_KEEPS_MANIFESTS /* the manifests' names survive, and only synced ones elsewhere */
} PowerCut;

/* A new scratch directory with what such a power cut would leave of the root. */
char *faulty_disk_cut_power(PowerCut cut);

/* Damages a file in place. */
void file_flip(const char *path, size_t offset);

/* The paths under `directory` that match a glob pattern, in a new sorted array. */
GPtrArray *files_matching(const char *directory, const char *pattern);
