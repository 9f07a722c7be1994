/* Turns a command's arguments into the configuration of its monitor. Each subject's options are
 * declared and read in a file of their own, in this folder. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/config.h"

/* Fills all of `config` but `running`. It borrows from `arguments`. Options that the command does
 * not have keep their defaults. Fails with ERROR_USAGE. */
bool monitor_config_from(const Arguments *arguments, MonitorConfig *config, GError **error);
