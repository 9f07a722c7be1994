#include "window/watch/gate.h"

enum {
    MICROSECOND_NS = 1000
};

void gate_init(Gate *gate)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&gate->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&gate->mutex, NULL);
}

void gate_clear(Gate *gate)
{
    pthread_cond_destroy(&gate->changed);
    pthread_mutex_destroy(&gate->mutex);
}

void gate_lock(Gate *gate)
{
    pthread_mutex_lock(&gate->mutex);
}

void gate_unlock(Gate *gate)
{
    pthread_mutex_unlock(&gate->mutex);
}

void gate_unlock_and_wake(Gate *gate)
{
    pthread_cond_broadcast(&gate->changed);
    gate_unlock(gate);
}

void gate_wait_until(Gate *gate, int64_t deadline)
{
    struct timespec until = {deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * MICROSECOND_NS};
    pthread_cond_timedwait(&gate->changed, &gate->mutex, &until);
}

GateHold *gate_hold(Gate *gate)
{
    gate_lock(gate);
    return gate;
}
