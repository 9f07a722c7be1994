/* A watch's hash of rows, and the announcements of changes to it. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct {
    char *key;
    char *announcement; /* how each begins: `{"watch":"NAME","time":"` */
} HourlyHash;

void hourly_init(HourlyHash *hash, const Writer *writer, const char *name);
void hourly_clear(HourlyHash *hash);

/* Sets and announces the rows. One without stories is deleted. */
bool hourly_write(const HourlyHash *hash, Writer *writer, const WatchRow *rows, size_t count,
                  GError **error);

/* Deletes hours that retention has passed. Their values have not changed, so nothing is said. */
bool hourly_expire(const HourlyHash *hash, Writer *writer, const int64_t *times, size_t count,
                   GError **error);

/* Queues the read whose reply hourly_reconcile needs. */
void hourly_ask(const HourlyHash *hash, Writer *writer);

/* Makes the hash hold just `rows`, by writing what differs. Retention begins at `from`. */
bool hourly_reconcile(const HourlyHash *hash, Writer *writer, const redisReply *held,
                      const Buffer *rows, int64_t from, GError **error);
