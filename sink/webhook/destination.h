/* The webhooks that the user has named. A URL is a secret, its host included, so logs, errors and
 * files speak of a destination only by its name. */
#pragma once

#include "sink/webhook/payload.h"

typedef struct {
    char *name;
    char *url;
    const PayloadFormat *format;
} Destination;

/* Each list ends with NULL, or is NULL. */
typedef struct {
    const char *const *values; /* of --webhook, each [NAME=][FORMAT+]URL */
    const char *const *files;  /* of --webhook-file, each with such a value on a line */
} DestinationOptions;

/* Returns a new array of Destination, which may be empty. Those without a name are called
 * `default`, `default-2` and so on. Fails with ERROR_USAGE. */
GPtrArray *destinations_read(const DestinationOptions *options, GError **error);

/* Returns NULL if there is none of that name. */
const Destination *destinations_find(const GPtrArray *destinations, const char *name);
