#include "consumer/kafka/background.h"

#include "base/threads.h"
#include "consumer/kafka/limits.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct BackgroundCall {
    void (*function)(void *data);
    void *data;
    pthread_t thread;
    sem_t returned;
    GDestroyNotify release;
    /* The thread sets this when the function returns, and the caller when it abandons the call.
     * Whichever comes second cleans up. */
    atomic_bool half_closed;
};

static atomic_int abandoned_calls;

static void call_free(BackgroundCall *call)
{
    sem_destroy(&call->returned);
    g_free(call);
}

static void clean_up_if_last(BackgroundCall *call)
{
    if (!atomic_exchange(&call->half_closed, true))
        return;
    if (call->release)
        call->release(call->data);
    call_free(call);
    atomic_fetch_sub(&abandoned_calls, 1);
}

static void *run(void *data)
{
    BackgroundCall *call = data;
    call->function(call->data);
    sem_post(&call->returned);
    clean_up_if_last(call);
    return NULL;
}

BackgroundCall *background_call_start(const char *name, void (*function)(void *data), void *data)
{
    BackgroundCall *call = g_new(BackgroundCall, 1);
    *call = (BackgroundCall){.function = function, .data = data};
    sem_init(&call->returned, 0, 0);
    call->thread = thread_start(name, run, call);
    return call;
}

bool background_call_wait(BackgroundCall *call, int timeout)
{
    int64_t deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    if (timeout ? !semaphore_wait_until(&call->returned, deadline) : sem_trywait(&call->returned))
        return false;
    pthread_join(call->thread, NULL);
    call_free(call);
    return true;
}

/* OpenSSL's exit handler frees state that the threads of an abandoned client may still be using. */
static void skip_exit_handlers_if_abandoned(int status, G_GNUC_UNUSED void *unused)
{
    if (!atomic_load(&abandoned_calls))
        return;
    fflush(NULL);
    _exit(status);
}

void background_note_abandoned(void)
{
    static atomic_bool registered;
    if (!atomic_exchange(&registered, true))
        on_exit(skip_exit_handlers_if_abandoned, NULL);
    atomic_fetch_add(&abandoned_calls, 1);
}

void background_call_abandon(BackgroundCall *call, GDestroyNotify release)
{
    background_note_abandoned();
    pthread_detach(call->thread);
    call->release = release;
    clean_up_if_last(call);
}

void background_release(GDestroyNotify release, void *object)
{
    BackgroundCall *call = background_call_start("kafka-close", release, object);
    if (!background_call_wait(call, KAFKA_CLOSE_TIMEOUT))
        background_call_abandon(call, NULL);
}
