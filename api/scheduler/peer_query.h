/* Bounds the memory of what a cluster's node does for other processes' queries.
 *
 * That work cannot wait in the scheduler's queue, because two nodes whose queries each waited for
 * the other's would never go on. So it has a second budget of the same size, and is refused at once
 * if that is used up. */
#pragma once

#include "index/query/resource_tracker.h"

typedef struct {
    ResourceTracker tracker; /* comes first, so that its callbacks can find the rest */
    size_t budget;
    atomic_size_t *granted; /* to all such work in this process */
} PeerQuery;

/* From the first call to the second, the calling thread's queries count against the budget. */
void peer_query_begin(PeerQuery *query, size_t budget, atomic_size_t *granted);
void peer_query_end(PeerQuery *query);
