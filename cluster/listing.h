/* A listing is one shard's snapshot and status, as its owner sends them to another process.
 *
 * A written segment is only named, and the reader maps it from the shared directory. A segment that
 * is still in memory, or a bitmap of deletions, is sent only once: each request says which of them
 * the reader has from the previous listing. */
#pragma once

#include "index/store/store.h"

typedef struct ReceivedParts ReceivedParts;

/* Zero it to begin. */
typedef struct {
    Snapshot *snapshot; /* the same object until the shard's parts change */
    json_t *reject_counts;
    char *notices;                 /* its node's problems with its topics, a line each; or NULL */
    int64_t lag;                   /* Kafka messages that the shard has yet to read */
    bool current;                  /* it holds all that waited in Kafka when its node started */
    bool taken_over;               /* it holds all that its partition had when its node took it */
    const ReceivedParts *received; /* what `snapshot` is made of, if it came from listing_read */
    uint64_t manifest;             /* the manifest read, if the shard has no node */
    bool lacked_file;              /* the last reply named a file that could not be opened */
} Listing;

void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Appends the request for the listing that follows `earlier`. */
void listing_ask(const Listing *earlier, Buffer *request);

/* Appends the reply to `request`. `directory` is the shard's. */
void listing_write(const Listing *listing, const char *directory, Slice request, Buffer *reply);

/* Replaces `listing`, which is the one that was given to listing_ask. Fails with ERROR_UNAVAILABLE
 * if a file cannot be opened, since a merge may have removed it. If the next reply also names such
 * a file, that gets a stand-in (stand_in.h). */
bool listing_read(Listing *listing, const char *directory, Slice reply, GError **error);
