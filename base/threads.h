/* Threads, scoped locks and timed waits. Times are g_get_monotonic_time's microseconds. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

static inline void guard_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the end of the block. */
#define GUARD(mutex)                                                                               \
    __attribute__((cleanup(guard_release), unused)) pthread_mutex_t *G_PASTE(guard_, __LINE__) =   \
        (pthread_mutex_lock(mutex), (mutex))

#define NO_DEADLINE INT64_MAX

static inline void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        int64_t deadline)
{
    enum {
        NANOSECONDS_PER_MICROSECOND = 1000
    };
    struct timespec until = {deadline / G_USEC_PER_SEC,
                             deadline % G_USEC_PER_SEC * NANOSECONDS_PER_MICROSECOND};
    if (deadline == NO_DEADLINE)
        pthread_cond_wait(condition, mutex);
    else
        pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

/* Like a failed allocation, a thread that cannot start ends the process. */
static inline pthread_t thread_start(const char *name, void *(*run)(void *data), void *data)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, data);
    if (failure)
        g_error("cannot start the %s thread: %s", name, g_strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}
