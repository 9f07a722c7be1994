/* Publishes the watches' rows and alerts to Redis (docs/redis.md) from a thread of its own. While
 * Redis is unavailable it logs the cause and retries, and queues nothing. Any thread may call these
 * functions. The process must ignore SIGPIPE. */
#pragma once

#include "sink/redis/prefix.h"
#include "window/watch/engine.h"

typedef struct RedisPublisher RedisPublisher;

/* Fails as redis_config_check does, and otherwise starts the thread without waiting for a
 * connection. `ownership` and `engine` must outlive the publisher, which alone uses the ownership.
 */
RedisPublisher *redis_publisher_start(const RedisConfig *config, Ownership *ownership,
                                      WatchEngine *engine, GError **error);

typedef enum {
    /* Removed watches have been deleted. */
    FLUSH_LIST,
    /* Every hash and the last day of every stream are right. Older entries of streams have been
     * rewritten as far as their rate limit allows without waiting. */
    FLUSH_ROWS,
    /* Everything is right. The rate limit is lifted until then. */
    FLUSH_EVERYTHING,
    FLUSH_DEPTHS,
} FlushDepth;

/* Waits until what the engine has now is in Redis, however long that work takes. It does not wait
 * for the engine, so call watch_engine_wait first. Fails with the cause once Redis has been
 * unusable for `timeout_ms`, or another monitor has held the lease for longer than one lasts. */
bool redis_publisher_flush(RedisPublisher *publisher, FlushDepth depth, int64_t timeout_ms,
                           GError **error);

/* Releases the lease and frees the publisher. Pending changes are not published, so flush first. */
void redis_publisher_stop(RedisPublisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RedisPublisher, redis_publisher_stop)

enum {
    REDIS_TEXT_SIZE = 400
};

typedef struct {
    char address[REDIS_TEXT_SIZE]; /* the URL without its secrets */
    char error[REDIS_TEXT_SIZE];   /* why it is not publishing; empty if it is */
    bool connected;
    bool standby;           /* another monitor is publishing the same data */
    bool lease_is_held;     /* at the last check, by any monitor */
    bool refused;           /* the prefix holds other data */
    bool caught_up;         /* the `caught_up` field of PREFIX:status */
    int64_t last_publish;   /* milliseconds since 1970, or 0 */
    uint64_t rows;          /* rows written or deleted */
    uint64_t publishes;     /* transactions committed */
    double publish_seconds; /* time spent committing transactions */
    uint64_t reconciles;
    uint64_t errors;
} RedisStats;

RedisStats redis_publisher_stats(RedisPublisher *publisher);
