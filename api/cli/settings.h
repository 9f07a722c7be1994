/* Options from TIDINGS_* variables and from the configuration file (docs/commands.md). */
#pragma once

#include "api/command/command.h"

/* Gives each option that has no value yet that of its variable; else those of the command's section
 * of the file; else those at the file's top. `commands` tells which keys and sections exist. Fails
 * with ERROR_USAGE, naming the variable or the line. */
bool settings_apply(Arguments *arguments, const Command *const *commands, GError **error);
