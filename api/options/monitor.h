/* Turns a command's arguments into the configuration of its monitor. Each subject's options are
 * declared and read in a file of their own, in this folder. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/config.h"

/* Fills all of `config` but `running`. It borrows from `arguments`. Options that the command does
 * not have keep their defaults. Fails with ERROR_USAGE. */
bool monitor_config_from(const Arguments *arguments, MonitorConfig *config, GError **error);

/* Visits each typed value of an option that a running monitor has set for itself, and that would
 * change what a command stores or publishes. */
void monitor_options_visit(const Arguments *arguments, ArgumentVisitor visit, void *context);

/* Fails with ERROR_USAGE unless a monitor with `config` already does what that value asks. */
bool monitor_option_check(const MonitorConfig *config, const char *name, const char *value,
                          GError **error);
