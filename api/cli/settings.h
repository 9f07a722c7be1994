/* Reads options from TIDINGS_* variables and from the configuration file, of which
 * deploy/tidings.conf is an example. */
#pragma once

#include "api/command/command.h"

/* Fills in the options that the command line left out. A variable comes first, then the command's
 * own section of the file, then the top of the file. `commands` tells which keys and sections
 * exist. Fails with ERROR_USAGE, naming the variable or the line. */
bool settings_apply(Arguments *arguments, const Command *const *commands, GError **error);
