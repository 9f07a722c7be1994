#include "api/scheduler/peer_query.h"

#include "base/error.h"

static bool grant(ResourceTracker *tracker, size_t bytes, GError **error)
{
    const PeerQuery *query = (PeerQuery *)tracker;
    size_t added = bytes - tracker->granted;
    tracker->granted = bytes;
    return atomic_fetch_add(query->granted, added) + added <= query->budget ||
           FAIL(error, ERROR_UNAVAILABLE,
                "its node lacks the memory for this query now; see --query-memory");
}

static bool go_on(G_GNUC_UNUSED ResourceTracker *tracker, G_GNUC_UNUSED GError **error)
{
    return true;
}

void peer_query_begin(PeerQuery *query, size_t budget, atomic_size_t *granted)
{
    *query = (PeerQuery){
        {.grant = grant, .yield = go_on, .lock = PTHREAD_MUTEX_INITIALIZER}, budget, granted};
    query->tracker.threads_max = resource_tracker_threads_for(budget);
    resource_tracker_attach(&query->tracker);
}

void peer_query_end(PeerQuery *query)
{
    resource_tracker_attach(NULL);
    atomic_fetch_sub(query->granted, query->tracker.granted);
    g_clear_error(&query->tracker.refusal);
}
