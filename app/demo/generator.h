/* Generates the demo's feed: weeks of history, then live stories with bursts. Every record says
 * that it is generated, and so does the name of its source. One thread uses it. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

typedef struct Generator Generator;

/* History ends at `now`, in milliseconds since 1970. The same seed and time give the same feed. */
Generator *generator_new(int64_t now, uint32_t seed);
void generator_free(Generator *generator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Generator, generator_free)

/* A new list of NAME=QUERY: watches that suit this feed if `generated`, else any news. */
GStrv generator_watches(bool generated);

/* The next record as JSON, valid until the next call. `*time` is when it is published, and never
 * goes back. The feed has no end. */
Slice generator_next(Generator *generator, int64_t *time);
