/* A thread that looks, once a second, for the problems that no part of a running monitor meets by
 * itself: times in the future and damaged segments. It logs them, and tells the other nodes of a
 * cluster about the topics whose messages this one rejects. */
#pragma once

#include "monitor/backend.h"

typedef struct StatusChecks StatusChecks;

/* Start it before the live sources. `sources` may be NULL, and both arguments outlive it. */
StatusChecks *status_checks_start(Backend *backend, const GPtrArray *sources);
void status_checks_stop(StatusChecks *checks);

/* As future_times_problem. Any thread may call it. */
char *status_checks_future_times(StatusChecks *checks);
