#include "sink/redis/tls.h"

#include "base/error.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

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
    const char *reason = redis_tls_failure();
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "cannot use %s for TLS to Redis: %s", unusable,
                reason ? reason : "it cannot be read");
    return NULL;
}

bool redis_tls_check(const RedisUrl *url, GError **error)
{
    g_autoptr(SSL_CTX) settings = url->tls ? settings_new(url, error) : NULL;
    return !url->tls || settings;
}

static bool names_host(X509 *certificate, const char *host)
{
    if (g_hostname_is_ip_address(host))
        return X509_check_ip_asc(certificate, host, 0) == 1;
    return X509_check_host(certificate, host, 0, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL) == 1;
}

/* Sentinels and cluster nodes usually redirect to an IP address, while a service's certificate has
 * only the name that its users know. Whoever holds the certificate of a host in the URL could have
 * redirected the connection anywhere, so it is no less trusted than the target. */
static bool names_server(X509 *certificate, const RedisUrl *url, const char *host)
{
    bool named = names_host(certificate, host);
    for (guint i = 0; i < url->endpoints->len && !named; i++)
        named = names_host(certificate, g_array_index(url->endpoints, Endpoint, i).host);
    return named;
}

bool redis_tls_start(BIO **transport, const RedisUrl *url, const char *host, GError **error)
{
    g_autoptr(SSL_CTX) settings = settings_new(url, error);
    if (!settings)
        return false;
    *transport = BIO_push(BIO_new_ssl(settings, TRUE), *transport);
    SSL *session = NULL;
    BIO_get_ssl(*transport, &session);
    if (!g_hostname_is_ip_address(host))
        SSL_set_tlsext_host_name(session, host);
    if (SSL_connect(session) != 1) {
        long verdict = SSL_get_verify_result(session);
        const char *reason =
            verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : redis_tls_failure();
        return FAIL(error, ERROR_FAILED, "TLS failed: %s",
                    reason ? reason : "the handshake was not answered; is this its TLS port?");
    }
    X509 *certificate = SSL_get0_peer_certificate(session);
    return (certificate && names_server(certificate, url, host)) ||
           FAIL(error, ERROR_FAILED,
                "TLS failed: host name mismatch: the certificate is not for %s", host);
}

const char *redis_tls_failure(void)
{
    return ERR_reason_error_string(ERR_get_error());
}
