/* `collect` polls feeds without an index, and prints their items or sends them to Kafka. */
#pragma once

#include "api/command/command.h"

extern const Command collect_command;
