/* Keeps Redis a view of the watches' rows and alerts (docs/redis.md), from a thread of its own.
 * While Redis is away it logs the cause, keeps trying and queues nothing. Any thread may call
 * these. The process must ignore SIGPIPE. */
#pragma once

#include "window/watch/engine.h"

typedef struct RedisPublisher RedisPublisher;

typedef struct {
    const char *url;           /* --redis; it may hold a password, so never show it */
    const char *password;      /* --redis-password: in place of the URL's; or NULL */
    const char *password_file; /* --redis-password-file: likewise, read at each connection */
    const char *prefix;        /* --redis-prefix; NULL for `tidings` */
    /* The data directory. It tells a restarted monitor, which takes its old lease back at once,
     * from a standby; unless it is shared with the other nodes of a cluster. */
    const char *directory;
    bool is_shared;
} RedisConfig;

/* Fails with ERROR_USAGE for a wrong URL, prefix or password file. It does not connect. */
bool redis_config_check(const RedisConfig *config, GError **error);

/* Checks as above and returns at once. `engine` outlives the publisher. */
RedisPublisher *redis_publisher_start(const RedisConfig *config, WatchEngine *engine,
                                      GError **error);

/* Settles the engine, publishes everything and waits: afterwards Redis is complete and right. It
 * takes as long as the work does, but fails with the cause once Redis has been unusable for
 * `patience` milliseconds, or another monitor has held the prefix for longer than a lease lasts. */
bool redis_publisher_flush(RedisPublisher *publisher, int64_t patience, GError **error);

/* Gives up the lease. It publishes nothing more: flush first. */
void redis_publisher_stop(RedisPublisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RedisPublisher, redis_publisher_stop)

enum {
    REDIS_TEXT_SIZE = 400
};

typedef struct {
    char address[REDIS_TEXT_SIZE]; /* the URL without its secrets */
    char error[REDIS_TEXT_SIZE];   /* why it is not publishing; empty if it is */
    bool connected;
    bool standby;           /* the prefix is another monitor's */
    bool caught_up;         /* as in the status key */
    int64_t last_publish;   /* milliseconds since 1970, or 0 */
    uint64_t rows;          /* written or deleted */
    uint64_t publishes;     /* transactions */
    double publish_seconds; /* spent on them */
    uint64_t reconciles;
    uint64_t errors;
} RedisStats;

RedisStats redis_publisher_stats(RedisPublisher *publisher);
