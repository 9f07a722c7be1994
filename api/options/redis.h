/* The options for publishing to Redis. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/config.h"

/* --redis, and the options whose names begin with --redis-. */
extern const Parameter redis_parameters[];

/* Sets `redis` and `redis_retain` in `config`, which then borrows from `arguments`. */
void redis_options_read(const Arguments *arguments, MonitorConfig *config);
