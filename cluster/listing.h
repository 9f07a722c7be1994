/* One shard at one moment, and the bytes in which its owner tells another process of it.
 *
 * A written segment is only named, and the reader maps it from the shared directory. A segment that
 * is still in the window, or a bitmap of deletions, is sent once: the request says what the reader
 * has from the listing before. */
#pragma once

#include "index/store/store.h"

typedef struct Holdings Holdings;

/* Zero it to begin. */
typedef struct {
    Snapshot *snapshot; /* the same one for as long as the stories are */
    json_t *reject_counts;
    int64_t lag;              /* messages that wait for it */
    bool current;             /* it holds all that waited in Kafka when its node started */
    const Holdings *holdings; /* what `snapshot` is made of, if it came from listing_read */
    uint64_t manifest;        /* its number, if it came from the files of a shard with no node */
} Listing;

void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Appends the request for the listing that follows `earlier`. */
void listing_ask(const Listing *earlier, Buffer *request);

/* Appends the reply. `directory` is the shard's. */
void listing_write(const Listing *listing, const char *directory, Slice request, Buffer *reply);

/* Replaces `listing`, which is the one that was given to listing_ask. Fails with ERROR_UNAVAILABLE
 * if a merge has removed a file since. */
bool listing_read(Listing *listing, const char *directory, Slice reply, GError **error);
