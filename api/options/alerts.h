/* The options that say when a running monitor raises alerts. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/config.h"

/* --sensitivity. */
extern const Parameter alert_parameters[];

/* Sets `sensitivity` in `config`. Fails with ERROR_USAGE. */
bool alert_options_read(const Arguments *arguments, MonitorConfig *config, GError **error);
