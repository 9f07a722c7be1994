/* The user's settings for Kafka, which every client shares. */
#pragma once

#include <glib.h>

/* The strings are borrowed for the call that takes them. A property's value may be `${env:NAME}` or
 * `${file:PATH}`, which keeps a secret off the command line. No message ever quotes a secret. */
typedef struct {
    const char *brokers;           /* --brokers; NULL if a property names them */
    const char *property_file;     /* -F: name=value lines, as kcat reads them; may be NULL */
    const char *const *properties; /* -X: name=value, NULL-terminated; may be NULL */
} KafkaSettings;
