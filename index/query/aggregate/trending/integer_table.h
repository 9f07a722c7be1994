/* A GHashTable whose keys are 64-bit integers, stored in place of pointers. */
#pragma once

#include <glib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* GLib's own hash of a pointer drops the upper half. */
static inline guint integer_table_hash(gconstpointer key)
{
    return (guint)XXH3_64bits((const void *)&key, sizeof key);
}

static inline GHashTable *integer_table_new(void)
{
    return g_hash_table_new(integer_table_hash, NULL);
}
