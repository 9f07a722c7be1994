/* How a cluster stores the positions of a source that writes to it directly, such as a replay.
 *
 * Every shard stores each position, in the same commit as its share of the records. A position
 * counts only if all the shards hold it. So when a prune or a repair makes one shard forget its
 * place in an archive, the whole cluster has forgotten it, and the archive is read again.
 *
 * A delivery that is interrupted has reached only some shards. But it began only after the one
 * before had reached them all, so a shard keeps that one's position too. Under each key it stores a
 * history: the array [newest, previous], or [newest] at first.
 *
 *     shard 0: [P5, P4]    shard 1: [P4, P3]    shard 2: [P5, P4]    The source resumes at P4.
 *
 * Positions are only ever compared for equality, so a source may use any JSON value. */
#pragma once

#include <jansson.h>

/* Returns a new object of the positions that all shards hold, given an array with each shard's
 * object of histories. Keys with other values, such as a shard's Kafka offsets, are left out. */
json_t *positions_agreed(json_t *shards);

/* Returns a new object of the histories to deliver when a source has reached `reached`, and all
 * shards hold `agreed`. A null, which removes its key, stays a null. */
json_t *positions_to_histories(json_t *reached, const json_t *agreed);

/* For a shard that holds `stored` and is sent `histories`. If it does not hold a previous position,
 * it has lost records since the source read them, and the newest position would hide that loss.
 * That history is replaced by a null. */
void positions_drop_broken(json_t *histories, const json_t *stored);
