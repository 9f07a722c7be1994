/* The key under which a record is sent to Kafka. All versions of a story share it, so they stay in
 * order. */
#pragma once

#include "index/record.h"

#include <glib.h>

typedef struct {
    char text[2 * sizeof(Identity) + 1];
} MessageKey;

static inline MessageKey message_key_of(const Record *record)
{
    /* The versions of a story with an id may differ in identity. */
    Identity identity =
        record->version.alias ? (Identity){.low = record->version.alias} : record->version.identity;
    MessageKey key;
    g_snprintf(key.text, sizeof key.text, "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
               identity.high, identity.low);
    return key;
}
