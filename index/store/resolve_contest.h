/* Applies the identity rule (resolve_rule.h) to the newcomers, which are the records of one round,
 * in their order of arrival. resolve.c passes it only the newcomers that share a key with another
 * record, and the stored versions that they may match. */
#pragma once

#include "index/record.h"
#include "index/store/catalog.h"
#include "index/store/store.h"

typedef struct Contest Contest;

/* `parts` already has the round's segments. Both arguments outlive the contest. */
Contest *contest_new(GArray *parts, const StoreRound *round);

/* Adds a story or tombstone from before the round. Add them all, oldest first, before the first
 * newcomer. `identity` is zero if it is not known, and then no newcomer has it. */
void contest_add_stored(Contest *contest, uint32_t part, uint32_t story, Identity identity);

/* Decides what becomes of a newcomer, and marks whatever loses in `parts`. */
Outcome contest_decide(Contest *contest, uint32_t part, uint32_t story, Identity identity);

/* Appends parts for what the decisions must add: tombstones for withdrawn and superseded versions,
 * and stories completed with the text that they keep. Frees the contest. */
void contest_finish(Contest *contest);
