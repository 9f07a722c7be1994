/* TLS for a Redis connection, where hiredis was built with it. There is no fallback to plain text.
 */
#pragma once

#include "sink/redis/url.h"

#include <hiredis/hiredis.h>

/* Fails with ERROR_USAGE if the URL asks for TLS and this build has none, or its files are bad. */
bool redis_tls_check(const RedisUrl *url, GError **error);

/* Performs the TLS handshake, and checks that the certificate is trusted and names `host`. */
bool redis_tls_start(redisContext *context, const RedisUrl *url, const char *host, GError **error);
