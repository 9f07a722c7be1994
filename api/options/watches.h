/* The options that define watches. */
#pragma once

#include "api/command/arguments.h"

/* --watch and --where. */
extern const Parameter watch_parameters[];

/* --alert, whose values alerting_parse reads. */
extern const Parameter rule_parameters[];

/* Returns a new array with a Watch for each --watch, narrowed by --where. It may be empty. Fails
 * with ERROR_USAGE. */
GPtrArray *watches_from(const Arguments *arguments, GError **error);

/* Joins all values of --where into one new query. Returns NULL if there is none. */
char *where_from(const Arguments *arguments);
