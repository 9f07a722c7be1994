/* Takes a command to where it must run: a remote monitor, the one that runs on the data directory,
 * or this process. */
#pragma once

#include "api/cli/terminal.h"
#include "api/command/frame.h"

/* Runs the command, and fills `outcome` whether it succeeds or fails. */
void dispatch(const Arguments *arguments, Terminal *terminal, CallOutcome *outcome);
