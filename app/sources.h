/* Creates the live sources that the options of `run` ask for. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/live_source.h"

/* --cluster, --shards and --advertise. */
extern const Parameter cluster_parameters[];

/* Fails with ERROR_USAGE if those options are malformed or contradict others. */
bool cluster_options_check(const Arguments *arguments, GError **error);

/* Returns a new array of LiveSource, which is empty if the monitor only serves. `topics` is what
 * topics_from gave, and outlives the sources. A source that ends by itself calls stop_request. */
GPtrArray *sources_from(const Arguments *arguments, const GArray *topics, GError **error);

/* Returns a new URL at which other processes reach a server that listens on `server_url`. */
char *advertised_url(const Arguments *arguments, const char *server_url);
