/* TLS for a Redis connection. It uses OpenSSL directly, because many builds of hiredis have no TLS,
 * and the others do not check the host name. There is no fallback to plain text. */
#pragma once

#include "sink/redis/url.h"

#include <openssl/bio.h>

/* Fails with ERROR_USAGE if the URL asks for TLS and names a file that cannot be used. */
bool redis_tls_check(const RedisUrl *url, GError **error);

/* Puts a TLS filter in front of `*transport`, which is connected to `host`, and performs the
 * handshake. The certificate must be trusted, and must name `host` or one of the URL's hosts. The
 * caller frees `*transport` with BIO_free_all, also after a failure. */
bool redis_tls_start(BIO **transport, const RedisUrl *url, const char *host, GError **error);

/* Returns OpenSSL's reason for this thread's last failure, or NULL if it recorded none. */
const char *redis_tls_failure(void);
