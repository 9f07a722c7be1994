/* Decides which destinations hear a watch. `notify` is the watch's list of names, which ends with
 * NULL, or is NULL. */
#pragma once

#include "sink/webhook/destination.h"

/* If none of the names is a destination's, every destination hears, so that a mistyped name loses
 * no alert. */
bool routing_includes(const GPtrArray *destinations, char *const *notify,
                      const Destination *destination);

/* Returns a new sentence about those of an array of Watch that name an unknown webhook, or NULL if
 * none does. Sets `count` to their number. */
char *routing_describe_unknown(const GPtrArray *destinations, const GPtrArray *watches,
                               size_t *count);
