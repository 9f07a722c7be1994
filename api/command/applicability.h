/* Finds the options that would have no effect, given the command and its other options. One that
 * the user typed is refused. One from a variable or a configuration file, which commands share, is
 * dropped. */
#pragma once

#include "api/command/arguments.h"

/* Fails with ERROR_USAGE, naming the option and what it would take. */
bool applicability_check(Arguments *arguments, GError **error);
