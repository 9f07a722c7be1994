/* `tidings demo`: the whole pipeline with no set-up. */
#pragma once

#include "api/command/command.h"

extern const Command demo_command;
