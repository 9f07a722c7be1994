/* Accepts commands on the Unix socket in a running monitor's data directory, and runs each on a
 * thread of its own. */
#pragma once

#include "api/scheduler/scheduler.h"

typedef struct Listener Listener;

/* `monitor` and `scheduler` outlive the listener. */
Listener *listener_start(Monitor *monitor, Scheduler *scheduler, GError **error);

/* Removes the socket, cuts off the calls in progress and waits for their handlers. */
void listener_stop(Listener *listener);
