/* Counts the memory of the query that a thread is running, and lets a scheduler pause or stop it.
 *
 * A tracker is attached to a thread, so that arenas and tables find it without being given it. On a
 * thread that has none, nothing is counted and nothing is refused. A refusal is sticky, and fails
 * the evaluation at the next query_context_check. A query's helper threads share its tracker, so
 * they count towards one budget, and all stop while one of them is made to wait. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct ResourceTracker ResourceTracker;

struct ResourceTracker {
    /* Raises `granted` to at least `bytes`, or fails. It may wait. */
    bool (*grant)(ResourceTracker *tracker, size_t bytes, GError **error);
    /* Called several times a millisecond while the query computes. It may wait, or fail. */
    bool (*yield)(ResourceTracker *tracker, GError **error);
    /* How many queries need a core now, this one included. NULL stands for 1. */
    const atomic_uint *computing_queries;
    unsigned threads_max; /* the query's own and its helpers; 0 for any number */

    /* Guards used, granted, has_had_helpers and refusal. It is held during both callbacks. */
    pthread_mutex_t lock;
    size_t used;
    size_t granted;
    bool has_had_helpers;
    GError *refusal; /* whoever attached the tracker frees this */
};

/* Attaches the tracker to the calling thread. NULL detaches it. */
void resource_tracker_attach(ResourceTracker *tracker);

/* Returns the calling thread's tracker, or NULL, for a helper thread to attach. */
ResourceTracker *resource_tracker_share(void);

/* How many threads the calling thread's query may have. */
unsigned resource_tracker_threads_max(void);

/* The `threads_max` that suits a query which may use `budget` bytes. */
unsigned resource_tracker_threads_for(size_t budget);

/* It is at least 1. */
unsigned resource_tracker_computing_queries(void);

/* Gives the scheduler its turn. Returns false, with a copy of the refusal, if there is one. */
bool resource_tracker_yield(GError **error);

/* Counts memory that is about to be allocated. If this returns false, the bytes are counted all the
 * same, so a caller that cannot do without a small amount may go on and allocate it. What is never
 * released stays counted until the query ends. */
bool resource_tracker_take(size_t bytes);
void resource_tracker_release(size_t bytes);

/* The memory that is counted for one growing structure. The owner initialises it to zero. */
typedef struct {
    size_t bytes;
} Reservation;

/* Raises the reservation to `bytes`, if it is smaller. Returns false if that is refused. */
bool reservation_grow(Reservation *reservation, size_t bytes);
void reservation_clear(Reservation *reservation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reservation, reservation_clear)
