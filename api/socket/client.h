/* Sends a command to the monitor that runs on a data directory, and relays its reply. */
#pragma once

#include "api/command/frame.h"

/* Sets `connection` to a socket, which the caller closes, or to -1 if no monitor runs there. Fails
 * if a monitor runs but cannot be reached, since the files alone would lack its newest stories. */
bool socket_connect(const char *directory, int *connection, GError **error);

/* `inputs` may be NULL. Fails if the reply breaks off or the reader leaves. */
bool socket_call(int connection, const Arguments *arguments, const ReplayInputs *inputs,
                 Output output, CallOutcome *outcome, GError **error);
