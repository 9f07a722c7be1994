/* A listing is the segments of one shard, as its owner sends them to a process that reads stories.
 *
 * A written segment is only named, and the reader maps it from the shared directory. A segment that
 * is still in memory, or a bitmap of deletions, is sent only once: each request says which of them
 * the reader has from the previous listing. */
#pragma once

#include "base/buffer.h"
#include "index/store/snapshot.h"

typedef struct ReceivedParts ReceivedParts;

/* Zero it to begin. */
typedef struct {
    Snapshot *snapshot;            /* the same object until the shard's parts change */
    const ReceivedParts *received; /* what `snapshot` is made of */
    bool lacked_file;              /* the last reply named a file that could not be opened */
} Listing;

void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Appends the request for the listing that follows `earlier`. */
void listing_ask(const Listing *earlier, Buffer *request);

/* Appends the reply to `request`. `directory` is the shard's. */
void listing_write(const Snapshot *snapshot, const char *directory, Slice request, Buffer *reply);

/* Replaces `listing`, which is the one that was given to listing_ask. Fails with ERROR_UNAVAILABLE
 * if a file cannot be opened, since a merge may have removed it. If the next reply also names such
 * a file, that gets a stand-in (stand_in.h). */
bool listing_read(Listing *listing, const char *directory, Slice reply, GError **error);
