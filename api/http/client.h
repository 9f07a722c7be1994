/* Sends a command to the monitor at --server, and relays its reply. */
#pragma once

#include "api/command/frame.h"

/* `inputs` may be NULL. Fails if the monitor cannot be reached, refuses, or breaks off its reply.
 */
bool http_call(const Arguments *arguments, const ReplayInputs *inputs, Output output,
               CallOutcome *outcome, GError **error);

/* Works as http_call does, but sends `input`, and asks for the result as JSON. */
bool http_post_for_json(const Arguments *arguments, Slice input, Output output,
                        CallOutcome *outcome, GError **error);
