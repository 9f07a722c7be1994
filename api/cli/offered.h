/* The commands that the command line offers, for the handlers that document them. */
#pragma once

#include "api/command/command.h"

/* `commands` ends with NULL, and must outlive every call of offered_commands. */
void offered_set(const Command *const *commands);

const Command *const *offered_commands(void);
