/* Shuts down connections that are past their deadline, from a thread of its own. An idle timeout
 * alone would let a client that sends or reads a byte now and then keep its connection for ever.
 * Any thread may call these. */
#pragma once

#include <glib.h>

typedef struct Timeouts Timeouts;
typedef struct ConnectionTimer ConnectionTimer;

Timeouts *timeouts_start(GError **error);

/* Stop every timer first. */
void timeouts_stop(Timeouts *timeouts);

/* `connection` must stay open until its timer is stopped. Deadlines are monotonic microseconds. */
ConnectionTimer *connection_timer_start(Timeouts *timeouts, int connection, gint64 deadline);
void connection_timer_set(ConnectionTimer *timer, gint64 deadline);
void connection_timer_stop(Timeouts *timeouts, ConnectionTimer *timer);

/* Whether the client has closed its end. */
gboolean connection_timer_client_closed(const ConnectionTimer *timer);
