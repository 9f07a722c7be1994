/* The stories that have come from a stream between two snapshots, as a list that can be sent to
 * another process. */
#pragma once

#include "base/bytes.h"
#include "index/store/snapshot.h"

typedef struct {
    int64_t time;
    Slice source; /* the start of its name; it points into the list */
} Arrival;

/* Appends those whose times are in `range`. Both snapshots are ordinary ones. If `before` is NULL,
 * every streamed story has arrived. If a segment is damaged, none is listed. */
void arrivals_list(const Snapshot *before, const Snapshot *after, TimeRange range, Buffer *list);

/* Reads the next one. Returns false at the end of the list, or at one that is not in `range`. */
bool arrivals_next(ByteReader *list, TimeRange range, Arrival *arrival);
