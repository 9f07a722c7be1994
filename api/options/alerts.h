/* The options that say when a running monitor raises alerts, and where it posts them. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/config.h"

/* --sensitivity, --webhook and --webhook-file. */
extern const Parameter alert_parameters[];

/* Sets `sensitivity` and `webhook` in `config`, which then borrows from `arguments`. Fails with
 * ERROR_USAGE. */
bool alert_options_read(const Arguments *arguments, MonitorConfig *config, GError **error);
