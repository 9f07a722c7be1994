/* `tidings run`, which runs the monitor until it is told to stop. */
#pragma once

#include "api/command/command.h"

extern const Command run_command;
