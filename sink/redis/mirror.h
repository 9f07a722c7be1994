/* The copy of all watches in Redis, for as long as one connection holds the lease. It remembers a
 * cursor for each watch and no rows. Each begins unknown, and is read and compared before changes
 * are applied to it. After any failure, free the mirror: the next one reconciles. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct Mirror Mirror;

/* Both outlive it. */
Mirror *mirror_new(Writer *writer, WatchEngine *engine);
void mirror_free(Mirror *mirror);

/* Queues the removal of watches that are gone, and the rows that have changed. `list_generation`
 * is the engine's. Call it between transactions. */
bool mirror_update(Mirror *mirror, uint64_t list_generation, GError **error);

typedef enum {
    MIRROR_RIGHT,         /* but for watches that the engine has no rows for */
    MIRROR_STREAMS_STALE, /* all hashes are right */
    MIRROR_UNKNOWN,
} MirrorState;

MirrorState mirror_state(const Mirror *mirror);

/* Compares some watches that are unknown or stale, and queues what mends them. It takes tens of
 * milliseconds, so that updates can come in between. */
bool mirror_repair_some(Mirror *mirror, GError **error);
