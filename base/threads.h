/* Threads, scoped locks and timed waits. A deadline is a value of g_get_monotonic_time, in
 * microseconds. Mutexes and conditions are plain pthread ones, with the default attributes. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

static inline void lock_guard_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the end of the block. */
#define LOCK_GUARD(mutex)                                                                          \
    __attribute__((cleanup(lock_guard_release), unused)) pthread_mutex_t *G_PASTE(                 \
        guard_, __LINE__) = (pthread_mutex_lock(mutex), (mutex))

/* Wakes every thread that waits on `condition`, and then unlocks `mutex`. */
void broadcast_and_unlock(pthread_cond_t *condition, pthread_mutex_t *mutex);

/* The caller holds `mutex`. Returns false if the deadline came first. It may also return true
 * without a signal, so the caller checks again what it is waiting for. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);

/* Takes one unit of the semaphore. Returns false if the deadline or a signal came first. */
bool semaphore_wait_until(sem_t *semaphore, int64_t deadline);

/* How many cores this process may run on, as set by taskset or a container. */
unsigned core_count(void);

typedef void *(*ThreadFunction)(void *data);

/* The stack of a thread of which there may be hundreds. A limit on the process's data or addresses
 * counts all of a stack, used or not, and the usual size is 8 MiB. */
#ifdef TIDINGS_SANITIZED
#define THREAD_SMALL_STACK_BYTES (8 << 20) /* ThreadSanitizer keeps its own state there */
#else
#define THREAD_SMALL_STACK_BYTES (512 << 10)
#endif

/* Starts a thread with a small stack, for work that can be refused, such as one request. `name`
 * shows in `top` and in debuggers, and has at most 15 bytes. Fails with ERROR_UNAVAILABLE. */
bool thread_try_start(pthread_t *thread, const char *name, ThreadFunction run, void *data,
                      GError **error);

/* Starts a thread that the program cannot do without. Like a failed allocation, a failure ends the
 * process. */
pthread_t thread_start(const char *name, ThreadFunction run, void *data);
