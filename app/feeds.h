/* The options by which `run` and `collect` poll feeds. */
#pragma once

#include "api/command/arguments.h"
#include "consumer/poll/poller.h"

/* --feed, --feeds, --feed-header, --poll-every and --poll-timeout. */
extern const Parameter feed_parameters[];

bool feeds_are_named(const Arguments *arguments);

/* Borrows from `arguments`, which has the input_parameters too. The caller sets the members from
 * `state_path` on. */
PollerConfig poller_config_from(const Arguments *arguments);
