/* Decides which version of each identity is kept. Among all parts, at most one story of an identity
 * is not dropped. That one is the identity's holder, and may be a tombstone. A newcomer is a
 * version that has just arrived, and either replaces the holder or is dropped. */
#pragma once

#include "index/record.h"
#include "index/store/catalog.h"

/* Appends a part, without an id, for each of the round's segments, and marks the losers and
 * tombstones among old and new alike. After damage `parts` is not to be used. */
bool resolve_round(GArray *parts, const StoreRound *round, GError **error);
