/* Decides which version of each identity stands. Among all parts, at most one story of an identity
 * is not dropped: its holder, which may be a tombstone. */
#pragma once

#include "index/record.h"
#include "index/store/catalog.h"

typedef struct {
    bool wins; /* the newcomer becomes the holder */
    Outcome outcome;
} Verdict;

/* `holder` is NULL for an identity that has not been seen. */
Verdict resolve_versions(const RecordVersion *holder, const RecordVersion *newcomer);

/* Appends a part, without an id, for each of the round's segments, and marks the losers and
 * tombstones among old and new alike. After damage `parts` is not to be used. */
bool resolve_round(GArray *parts, const StoreRound *round, GError **error);
