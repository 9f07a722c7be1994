/* Shuts down connections that are past their deadline, from a thread of its own. An idle timeout
 * alone would let a client that sends or reads a byte now and then keep its connection for ever.
 * Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Timeouts Timeouts;
typedef struct ConnectionTimer ConnectionTimer;

Timeouts *timeouts_start(GError **error);

/* Stop every timer first. */
void timeouts_stop(Timeouts *timeouts);

/* `connection` must stay open until its timer is stopped. Deadlines are monotonic microseconds. */
ConnectionTimer *connection_timer_start(Timeouts *timeouts, int connection, gint64 deadline);
void connection_timer_set(ConnectionTimer *timer, gint64 deadline);
void connection_timer_stop(Timeouts *timeouts, ConnectionTimer *timer);

/* Says whether a reply is under way whose end only the close of the connection will mark, as in
 * HTTP/1.0, which nginx speaks by default. Until it is finished, the connection is reset in place
 * of being closed, even if the process is killed, so that the client cannot take a part for the
 * whole. */
void connection_timer_set_unfinished(ConnectionTimer *timer, bool unfinished);

/* These reset one connection, or all, if the reply is unfinished. */
void connection_timer_reset_unfinished(ConnectionTimer *timer);
void timeouts_reset_unfinished(Timeouts *timeouts);

/* Whether the client has closed its end. */
gboolean connection_timer_client_closed(const ConnectionTimer *timer);
