/* Finds the stored copy of a record: the visible story that has the same JSON, whatever options it
 * was read with. Those may have given it any time and identity, so it is looked for by its words.
 * Outdated segments are read as they are, and never rebuilt. One thread uses a finder at a time. */
#pragma once

#include "consumer/json/dom.h"
#include "index/record.h"
#include "index/store/snapshot.h"

typedef struct CopyFinder CopyFinder;

typedef struct {
    const SnapshotPart *part;
    uint32_t story;
    bool is_repeat; /* it was also read in the same way */
} StoredCopy;

/* Keeps a reference to the snapshot. */
CopyFinder *copy_finder_new(Snapshot *snapshot);
void copy_finder_free(CopyFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CopyFinder, copy_finder_free)

/* Looks only at the record's own time, and where the last copy that was found suggests. `object` is
 * the JSON that the record was read from. */
bool copy_finder_guess(CopyFinder *finder, const Record *record, const JsonNode *object,
                       StoredCopy *copy);

/* Looks in every segment. It takes about as many microseconds as it adds to `*work`. */
bool copy_finder_search(CopyFinder *finder, const Record *record, const JsonNode *object,
                        StoredCopy *copy, int64_t *work);
