/* Finds damage in a data directory, and sets it aside. */
#pragma once

#include "index/store/store.h"

#define DAMAGED_FOLDER "damaged"

typedef struct {
    char *path;
    char *problem; /* a whole message, which names the file */
    /* For a segment, the whole UTC hours [from, to) in which its stories lay, in milliseconds since
     * 1970. For any other file `from`, `to` and `stories` are 0. */
    int64_t from;
    int64_t to;
    uint64_t stories;
} Damage;

typedef struct {
    size_t files; /* that were read */
    uint64_t bytes;
    GArray *damage; /* of Damage; empty if all is well */
} CheckReport;

void check_report_free(CheckReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckReport, check_report_free)

/* Reads every byte of the manifest, its segments and the side files, and is safe beside a writer.
 * Damage goes into the report. Any other problem fails the call, as it does store_read. */
CheckReport *store_check(const char *directory, GError **error);

/* Checks, then moves what is damaged to DATA/damaged/ and commits the rest. A damaged manifest is
 * rebuilt from the segments, without positions. `running` is the directory's open store, or NULL
 * if it has none: a damaged directory may not open. */
CheckReport *store_repair(const char *directory, Store *running, GError **error);
