#include "sink/redis/tls.h"

#include "base/error.h"

#ifdef TIDINGS_REDIS_TLS

#include <hiredis/hiredis_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL, SSL_free)

static const char *load_files(SSL_CTX *settings, const RedisUrl *url)
{
    if (!url->authority_file)
        SSL_CTX_set_default_verify_paths(settings);
    else if (!SSL_CTX_load_verify_locations(settings, url->authority_file, NULL))
        return url->authority_file;
    const char *certificate = url->certificate_file;
    if (certificate && !SSL_CTX_use_certificate_chain_file(settings, certificate))
        return certificate;
    const char *key = url->key_file ? url->key_file : certificate;
    return key && !SSL_CTX_use_PrivateKey_file(settings, key, SSL_FILETYPE_PEM) ? key : NULL;
}

/* Files are read for each connection, so renewed certificates need no restart. */
static SSL_CTX *settings_new(const RedisUrl *url, GError **error)
{
    ERR_clear_error();
    g_autoptr(SSL_CTX) settings = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
    SSL_CTX_set_verify(settings, SSL_VERIFY_PEER, NULL);
    /* Without this empty passphrase, OpenSSL would prompt for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(settings, "");
    const char *unusable = load_files(settings, url);
    if (!unusable)
        return g_steal_pointer(&settings);
    const char *reason = ERR_reason_error_string(ERR_get_error());
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "cannot use %s for TLS to Redis: %s", unusable,
                reason ? reason : "it cannot be read");
    return NULL;
}

bool redis_tls_check(const RedisUrl *url, GError **error)
{
    g_autoptr(SSL_CTX) settings = url->tls ? settings_new(url, error) : NULL;
    return !url->tls || settings;
}

/* hiredis's own set-up verifies the certificate chain but not the host name, so the session is
 * created here. */
bool redis_tls_start(redisContext *context, const RedisUrl *url, const char *host, GError **error)
{
    g_autoptr(SSL_CTX) settings = settings_new(url, error);
    if (!settings)
        return false;
    g_autoptr(SSL) session = SSL_new(settings);
    bool named = g_hostname_is_ip_address(host)
                     ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host)
                     : SSL_set1_host(session, host) && SSL_set_tlsext_host_name(session, host);
    if (named && redisInitiateSSL(context, session) == REDIS_OK) {
        session = NULL; /* the connection now owns it */
        return true;
    }
    long verdict = SSL_get_verify_result(session);
    g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "TLS failed: %s",
                verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : context->errstr);
    return false;
}

#else

bool redis_tls_check(const RedisUrl *url, GError **error)
{
    if (url->tls)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "rediss:// needs hiredis 1.0 or later with TLS (hiredis_ssl), and this build "
                    "has hiredis %d.%d without it; build against one that has it, or go through a "
                    "TLS tunnel such as stunnel",
                    HIREDIS_MAJOR, HIREDIS_MINOR);
    return !url->tls;
}

bool redis_tls_start(G_GNUC_UNUSED redisContext *context, const RedisUrl *url,
                     G_GNUC_UNUSED const char *host, GError **error)
{
    return redis_tls_check(url, error);
}

#endif
