/* Lets a record find the story that a format 1 release stored for it.
 *
 * Those releases worked identities out in another way, and a stored story cannot be given a new
 * one: the options that read it are not stored, a tombstone has no text, and in a cluster the old
 * identity chose the shard. So the record takes the old identity instead, together with the flag
 * RECORD_FORMAT1_KEY. The set of flagged identities therefore stays the same however often their
 * stories are replaced, and it can be looked up in any snapshot. */
#pragma once

#include "index/record.h"
#include "index/store/snapshot.h"

#include <glib.h>

/* It is immutable and reference-counted, so any thread may use it. */
typedef struct Format1Keys Format1Keys;

/* Keeps a reference to `snapshot` only if that has such identities. It may be NULL, for none. */
Format1Keys *format1_keys_new(Snapshot *snapshot);
Format1Keys *format1_keys_ref(Format1Keys *keys);
void format1_keys_unref(Format1Keys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Format1Keys, format1_keys_unref)

/* Returns `record` itself or, if the snapshot has its story under an old identity, a copy in
 * `adopted` that has this identity. */
const Record *format1_keys_apply(const Format1Keys *keys, const Record *record, Record *adopted);
