/* The option that sets the time zone of a command's bounds and results. */
#pragma once

#include "api/command/arguments.h"

#define ZONE_PARAMETER                                                                             \
    {                                                                                              \
        PARAMETER("tz", TEXT, "ZONE",                                                              \
                  "The zone of times, buckets and bounds, such as Asia/Tokyo; by default UTC")     \
    }

/* A group that holds only --tz. */
extern const Parameter zone_parameters[];

/* Sets `zone` to that of --tz, which the caller releases, or to NULL for UTC. */
bool zone_from(const Arguments *arguments, GTimeZone **zone, GError **error);
