/* The entry point of the command line: it parses the arguments, runs the command and reports how it
 * ended. */
#pragma once

#include "api/command/command.h"

/* Runs the command that `argv` names and returns the exit status. `own_commands` ends with NULL;
 * they are offered before those of api/commands/. SIGPIPE is ignored from here on. */
int cli_main(int argc, char **argv, const Command *const *own_commands);
