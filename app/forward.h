/* Passes values from one command's arguments to another's. */
#pragma once

#include "api/command/arguments.h"

/* Adds to `to` each value that `from` was given for a parameter of `group`. */
bool forward_group(const Arguments *from, const Parameter *group, Arguments *to, GError **error);
