/* Hangs up on connections whose time is up. An idle timeout alone would let a client that sends or
 * reads a byte now and then keep its place for ever. Any thread may call these. */
#pragma once

#include <glib.h>

typedef struct Reaper Reaper;
typedef struct Lease Lease;

Reaper *reaper_start(GError **error);

/* Every lease has ended. */
void reaper_stop(Reaper *reaper);

/* `connection` must stay open until the lease ends. Deadlines are monotonic microseconds. */
Lease *lease_begin(Reaper *reaper, int connection, gint64 deadline);
void lease_renew(Lease *lease, gint64 deadline);
void lease_end(Reaper *reaper, Lease *lease);

/* Whether the client has closed its end. */
gboolean lease_is_deserted(const Lease *lease);
