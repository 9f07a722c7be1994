/* Decides which of a round's records are new stories, and what the others replace or withdraw. A
 * newcomer is a record of the round. Of each story, at most one version among all parts is not
 * hidden; several stories may share an identity.
 *
 *     resolve.c           finds the records that share a key, and settles all others at once
 *     resolve_contest.c   decides on those that share one, in their order of arrival
 *     resolve_rule.c      compares two records */
#pragma once

#include "index/record.h"
#include "index/store/catalog.h"

/* Appends a part, without an id, for each of the round's segments, and marks the losers and
 * tombstones among old and new alike. After damage `parts` is not to be used. */
bool resolve_round(GArray *parts, const StoreRound *round, GError **error);
