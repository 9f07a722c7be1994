/* The options that say where to publish in Redis, and as whom. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *url;      /* --redis; it may hold a password, so never show it */
    const char *password; /* --redis-password, which overrides the URL's; or NULL */
    /* --redis-password-file, which overrides both, and is read again for each connection; or
     * NULL. */
    const char *password_file;
    const char *prefix; /* --redis-prefix; NULL for `tidings` */
    bool take_over;     /* --redis-take-over */
    /* The Kafka topics that a running monitor reads, ending with NULL, and --brokers. A standby is
     * recognised by them. Either may be NULL. */
    const char *const *topics;
    const char *brokers;
    /* The data directory. Its path goes into the lease, so that a restarted monitor recognises its
     * old lease and takes it back at once, while a standby has to wait. */
    const char *directory;
    /* Whether the nodes of a cluster share the directory. Its path then cannot identify a monitor,
     * and a random id is used instead. */
    bool is_shared;
} RedisConfig;
