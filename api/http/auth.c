#include "api/http/auth.h"

#include "api/http/address.h"
#include "base/secret.h"

#include <microhttpd.h>
#include <string.h>

#define BEARER "Bearer "

static bool is_allowed(const AuthPolicy *auth, const char *authority)
{
    g_autofree char *host = address_host(authority);
    return g_strv_contains((const char *const *)auth->allowed_hosts, host);
}

/* This stops DNS rebinding: a page whose name now points at this machine still sends that name as
 * its Host. With a token the check is not needed, because the page cannot know the token. */
static bool host_is_ours(const AuthPolicy *auth, const char *authority)
{
    if (auth->token || !authority)
        return true;
    g_autofree char *host = address_host(authority);
    return address_is_loopback(host) || is_allowed(auth, authority);
}

static bool is_from_another_site(const Credentials *credentials)
{
    const char *fetch_site = credentials->fetch_site;
    return fetch_site && strcmp(fetch_site, "same-origin") != 0 && strcmp(fetch_site, "none") != 0;
}

/* A proxy may rewrite Host, so an Origin that differs from it can still be the dashboard's.
 * Browsers say so in Sec-Fetch-Site, but only over TLS or to loopback. Elsewhere the dashboard's
 * own header shows it, which no page on another origin may send. A page whose name was rebound to
 * the proxy could send it, so it counts only with a token, or from an origin that has no name. */
static bool origin_is_ours(const AuthPolicy *auth, const Credentials *credentials)
{
    if (!credentials->origin || g_strcmp0(credentials->fetch_site, "same-origin") == 0)
        return true;
    const char *scheme_end = strstr(credentials->origin, "://");
    if (!scheme_end || !credentials->host)
        return false;
    const char *authority = scheme_end + strlen("://");
    g_autofree char *host = address_host(authority);
    return g_ascii_strcasecmp(authority, credentials->host) == 0 || is_allowed(auth, authority) ||
           (credentials->requested_with && (auth->token || g_hostname_is_ip_address(host)));
}

static bool token_is_right(const AuthPolicy *auth, const char *authorization)
{
    return !auth->token ||
           (authorization && g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
            secret_matches(auth->token, authorization + strlen(BEARER)));
}

unsigned auth_check(const AuthPolicy *auth, const Credentials *credentials, AuthLevel level,
                    const char **reason)
{
    *reason = "this Host is not the monitor's; add it with --allow-host";
    if (!host_is_ours(auth, credentials->host))
        return MHD_HTTP_FORBIDDEN;
    if (level == AUTH_PUBLIC)
        return 0;
    *reason = "a page on another origin may not use this monitor";
    if (is_from_another_site(credentials))
        return MHD_HTTP_FORBIDDEN;
    *reason = "a page on another origin may not use this monitor; if that origin is a proxy's, "
              "give the monitor its name with --allow-host";
    if (!origin_is_ours(auth, credentials))
        return MHD_HTTP_FORBIDDEN;
    *reason =
        credentials->authorization
            ? "the token is wrong"
            : "this monitor needs a token: give --token, or send 'Authorization: Bearer TOKEN'";
    return token_is_right(auth, credentials->authorization) ? 0 : MHD_HTTP_UNAUTHORIZED;
}
