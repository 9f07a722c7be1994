/* Has the monitor at --server carry out a command. */
#pragma once

#include "api/command/frame.h"

/* `inputs` may be NULL. Fails if the monitor cannot be reached, refuses, or breaks off its reply.
 */
bool http_call(const Arguments *arguments, const ReplaySource *inputs, Output output,
               CallOutcome *outcome, GError **error);
