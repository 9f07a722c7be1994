/* Carries out the one command that a connection to the Unix socket brings. */
#pragma once

#include "api/scheduler/scheduler.h"

/* Returns when the reply has been sent or the client has left. It leaves `connection` open. */
void session_serve(Monitor *monitor, Scheduler *scheduler, int connection,
                   const atomic_bool *cancelled);
