/* Records and rejects, packed end to end, so that they can wait in a file or go to another node
 * without being decoded again. docs/format-store.md has the bytes. */
#pragma once

#include "window/window.h"

/* Both append one entry. */
void parcel_add_record(Buffer *parcel, const Record *record);
void parcel_add_reject(Buffer *parcel, const Reject *reject);

/* The first entries of a sound parcel: at least one, and as many more as fit in `bytes`. */
Slice parcel_start(Slice parcel, size_t bytes);

/* Whether bytes from elsewhere are a parcel of this version. */
bool parcel_is_sound(Slice parcel);

/* Hands the entries of a sound parcel to a window. */
void parcel_emit(Slice parcel, WindowOutput *output);

/* A batch of a copy of a sound parcel. */
WindowBatch parcel_batch(Slice parcel);

/* A parcel for each shard of a cluster. */
typedef struct {
    Buffer *shards;
    size_t count;
    size_t bytes; /* of all */
} Parcels;

Parcels parcels_for(size_t shards);
void parcels_empty(Parcels *parcels);
void parcels_clear(Parcels *parcels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parcels, parcels_clear)

/* Every version of a story goes to the same shard. Rejects go to the first. */
void parcels_add_record(Parcels *parcels, const Record *record);
void parcels_add_reject(Parcels *parcels, const Reject *reject);
