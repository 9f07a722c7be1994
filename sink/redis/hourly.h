/* Writes a watch's rows to the Redis hash PREFIX:hourly:NAME, and announces each changed row on the
 * channel PREFIX:updates. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct {
    char *key;
    /* Every announcement begins with this text: `{"watch":"NAME","time":"`. */
    char *announcement;
} HourlyHash;

void hourly_init(HourlyHash *hash, const RedisWriter *writer, const char *name);
void hourly_clear(HourlyHash *hash);

/* Sets and announces the rows. A row whose total is 0 is announced, and deleted from the hash. */
bool hourly_write(const HourlyHash *hash, RedisWriter *writer, const WatchRow *rows, size_t count,
                  GError **error);

/* Deletes hours that have fallen out of retention. Their values have not changed, so they are not
 * announced. */
bool hourly_expire(const HourlyHash *hash, RedisWriter *writer, const int64_t *times, size_t count,
                   GError **error);

/* If `field` is the name of a row, sets `time` to the start of its hour and returns true. */
bool hourly_parse_field(const char *field, int64_t *time);

/* Queues the read whose reply hourly_reconcile needs. */
void hourly_queue_read(const HourlyHash *hash, RedisWriter *writer);

/* Makes the hash hold exactly `rows`, by writing only what differs from `held`, the reply to
 * hourly_queue_read. Retention begins at the time `from`. */
bool hourly_reconcile(const HourlyHash *hash, RedisWriter *writer, const redisReply *held,
                      const Buffer *rows, int64_t from, GError **error);
