/* `tidings run`: the monitor. */
#pragma once

#include "api/command/command.h"

extern const Command run_command;
