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

static bool origin_is_ours(const AuthPolicy *auth, const Credentials *credentials)
{
    const char *fetch_site = credentials->fetch_site;
    if (fetch_site && strcmp(fetch_site, "same-origin") != 0 && strcmp(fetch_site, "none") != 0)
        return false;
    if (!credentials->origin)
        return true;
    const char *scheme_end = strstr(credentials->origin, "://");
    if (!scheme_end || !credentials->host)
        return false;
    const char *authority = scheme_end + strlen("://");
    return g_ascii_strcasecmp(authority, credentials->host) == 0 || is_allowed(auth, authority);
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
    if (!origin_is_ours(auth, credentials))
        return MHD_HTTP_FORBIDDEN;
    *reason =
        credentials->authorization
            ? "the token is wrong"
            : "this monitor needs a token: give --token, or send 'Authorization: Bearer TOKEN'";
    return token_is_right(auth, credentials->authorization) ? 0 : MHD_HTTP_UNAUTHORIZED;
}
