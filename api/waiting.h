/* Timed waits on the clock of g_get_monotonic_time. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

static inline struct timespec monotonic_timespec(gint64 time)
{
    static const long nanoseconds_each = 1000;
    return (struct timespec){time / G_USEC_PER_SEC, time % G_USEC_PER_SEC * nanoseconds_each};
}

/* False if the deadline came first. */
static inline bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, gint64 deadline)
{
    struct timespec until = monotonic_timespec(deadline);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}
