#include "index/query/resource_tracker.h"

#include "base/threads.h"

/* Each thread has tables and buffers of its own, which take megabytes in an export of n-grams. A
 * query whose reply has begun cannot start again on fewer threads, so it must not have too many. */
enum {
    BUDGET_BYTES_A_THREAD = 16 << 20
};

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

unsigned resource_tracker_threads_max(void)
{
    return attached && attached->threads_max ? attached->threads_max : UINT_MAX;
}

unsigned resource_tracker_threads_for(size_t budget)
{
    return (unsigned)CLAMP(budget / BUDGET_BYTES_A_THREAD, 1, UINT_MAX);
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
