#include "index/query/resource_tracker.h"

#include "base/threads.h"

static _Thread_local ResourceTracker *attached;

void resource_tracker_attach(ResourceTracker *tracker)
{
    attached = tracker;
}

ResourceTracker *resource_tracker_share(void)
{
    if (!attached)
        return NULL;
    LOCK_GUARD(&attached->lock);
    attached->has_had_helpers = true;
    return attached;
}

bool resource_tracker_allows_helpers(void)
{
    return !attached || !attached->forbids_helpers;
}

unsigned resource_tracker_computing_queries(void)
{
    unsigned count = attached && attached->computing_queries ? *attached->computing_queries : 0;
    return MAX(count, 1);
}

bool resource_tracker_yield(GError **error)
{
    if (!attached)
        return true;
    LOCK_GUARD(&attached->lock);
    if (!attached->refusal && attached->yield(attached, &attached->refusal))
        return true;
    g_propagate_error(error, g_error_copy(attached->refusal));
    return false;
}

bool resource_tracker_take(size_t bytes)
{
    if (!attached)
        return true;
    LOCK_GUARD(&attached->lock);
    attached->used += bytes;
    return !attached->refusal && (attached->used <= attached->granted ||
                                  attached->grant(attached, attached->used, &attached->refusal));
}

void resource_tracker_release(size_t bytes)
{
    if (!attached)
        return;
    LOCK_GUARD(&attached->lock);
    attached->used -= MIN(bytes, attached->used);
}

bool reservation_grow(Reservation *reservation, size_t bytes)
{
    if (bytes <= reservation->bytes)
        return true;
    size_t added = bytes - reservation->bytes;
    if (!resource_tracker_take(added)) {
        resource_tracker_release(added);
        return false;
    }
    reservation->bytes = bytes;
    return true;
}

void reservation_clear(Reservation *reservation)
{
    resource_tracker_release(reservation->bytes);
    reservation->bytes = 0;
}
