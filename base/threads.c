#include "base/threads.h"

#include "base/error.h"

enum {
    NANOSECONDS_PER_MICROSECOND = 1000
};

static struct timespec timespec_of(int64_t deadline)
{
    return (struct timespec){deadline / G_USEC_PER_SEC,
                             deadline % G_USEC_PER_SEC * NANOSECONDS_PER_MICROSECOND};
}

void broadcast_and_unlock(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    pthread_cond_broadcast(condition);
    pthread_mutex_unlock(mutex);
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline)
{
    if (deadline == NO_DEADLINE)
        return pthread_cond_wait(condition, mutex) == 0;
    struct timespec until = timespec_of(deadline);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}

bool semaphore_wait_until(sem_t *semaphore, int64_t deadline)
{
    struct timespec until = timespec_of(deadline);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) == 0;
}

static bool create_thread(pthread_t *thread, const pthread_attr_t *attributes, const char *name,
                          ThreadFunction run, void *data, GError **error)
{
    int failure = pthread_create(thread, attributes, run, data);
    if (failure)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot start the %s thread: %s", name,
                    g_strerror(failure));
    pthread_setname_np(*thread, name);
    return true;
}

bool thread_try_start(pthread_t *thread, const char *name, ThreadFunction run, void *data,
                      GError **error)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_SMALL_STACK_BYTES);
    bool started = create_thread(thread, &attributes, name, run, data, error);
    pthread_attr_destroy(&attributes);
    return started;
}

pthread_t thread_start(const char *name, ThreadFunction run, void *data)
{
    pthread_t thread;
    g_autoptr(GError) error = NULL;
    if (!create_thread(&thread, NULL, name, run, data, &error))
        g_error("%s", error->message);
    return thread;
}

unsigned core_count(void)
{
    cpu_set_t cores;
    bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    return known ? (unsigned)CPU_COUNT(&cores) : g_get_num_processors();
}
