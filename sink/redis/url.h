/* Parses a Redis URL, which says where Redis is and how to log in. docs/redis.md lists the
 * forms. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *host; /* a host name, an address, or the path of a Unix socket */
    int port;   /* 0 for a socket */
} Endpoint;

/* A new empty array of Endpoint, which owns their hosts. */
GArray *endpoints_new(void);

/* Adds `host`, `host:port` or `[address]:port`; false if it is none of them. */
bool endpoints_add(GArray *endpoints, const char *text, int default_port);

/* A string is NULL if the URL does not give it. */
typedef struct {
    GArray *endpoints; /* at least one; the Sentinels if there is a `service` */
    bool tls;
    int database;
    char *user;
    char *password;
    char *service;
    char *sentinel_user;
    char *sentinel_password;
    char *authority_file;
    char *certificate_file;
    char *key_file;
    char *shown; /* the URL for messages, without user, password and parameters */
} RedisUrl;

/* Fails with ERROR_USAGE. The message repeats nothing of `text`, as a mistyped URL can have its
 * password anywhere. */
RedisUrl *redis_url_parse(const char *text, GError **error);
void redis_url_free(RedisUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RedisUrl, redis_url_free)
