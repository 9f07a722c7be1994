/* Reads what a data directory's newest manifest covers. It takes no lock and writes nothing, so it
 * is safe beside a writer, whose window it does not see. It keeps no file open. */
#pragma once

#include "index/store/store.h"

typedef struct {
    Snapshot *snapshot;
    Corpus corpus;
    uint64_t manifest;     /* the number of the manifest that was read */
    json_t *positions;     /* as store_committed_positions */
    json_t *reject_counts; /* as store_reject_counts */
} StoreView;

/* Opens only segments with a time in [from, to); INT64_MIN and INT64_MAX give all. Fails with
 * ERROR_NOT_FOUND if nothing was ever committed there, ERROR_DAMAGED for the manifest, or
 * ERROR_FAILED for a newer format. A segment that cannot be opened fails only what reads it. */
StoreView *store_read(const char *directory, int64_t from, int64_t to, GError **error);
void store_view_free(StoreView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreView, store_view_free)

/* Maps one segment file. Its segment_name is `path`, as it is for every written segment of a
 * snapshot. ERROR_NOT_FOUND if it is missing. */
Segment *store_map_segment(const char *path, GError **error);
