/* Accepts commands on the Unix socket in a running monitor's data directory, and runs each on a
 * thread of its own. */
#pragma once

#include "api/command/command.h"

typedef struct Listener Listener;

/* `monitor` outlives the listener. */
Listener *listener_start(Monitor *monitor, GError **error);

/* Removes the socket, cuts off the calls in progress and waits for their handlers. */
void listener_stop(Listener *listener);
