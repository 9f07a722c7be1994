/* Runs the commands that reach a monitor over HTTP and its Unix socket. Queries among them share
 * one memory budget and the processors, by the rules in query_queue.h. Any thread may call these.
 */
#pragma once

#include "api/command/command.h"
#include "sink/metrics.h"

typedef struct Scheduler Scheduler;

/* `budget` is in bytes. With 0, it is a quarter of the memory that the process may use. */
Scheduler *scheduler_new(size_t budget);

/* No call may be running. */
void scheduler_free(Scheduler *scheduler);

/* In bytes. */
size_t scheduler_budget(const Scheduler *scheduler);

/* Whether the command queries the index, and so is scheduled. */
bool scheduler_is_query(const Arguments *arguments);

/* Runs the call on this thread, as call_run does, with new rows that it leaves in `call->rows` for
 * the caller to free. A query that has written nothing yet may be started again, with other rows.
 *
 * Fails with ERROR_USAGE if the query alone needs more than the budget allows, and with
 * ERROR_UNAVAILABLE if the call's deadline passes while it waits. `error` must not be NULL. */
bool scheduler_run(Scheduler *scheduler, Call *call, RowStyle style, Output output, GError **error);

void scheduler_write_metrics(Scheduler *scheduler, Metrics *metrics);
