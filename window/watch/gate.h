/* A mutex with the condition that goes with it, on the clock of g_get_monotonic_time. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Gate;

void gate_init(Gate *gate);
void gate_clear(Gate *gate);

void gate_lock(Gate *gate);
void gate_unlock(Gate *gate);

/* Unlocks, and wakes everyone who waits. */
void gate_unlock_and_wake(Gate *gate);

/* Call it locked. It may return early, so check the condition again. */
void gate_wait_until(Gate *gate, int64_t deadline);

/* GATE_HOLD keeps the lock to the end of the scope. */
typedef Gate GateHold;
GateHold *gate_hold(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GateHold, gate_unlock)
#define GATE_HOLD(gate) G_GNUC_UNUSED g_autoptr(GateHold) hold = gate_hold(gate)
