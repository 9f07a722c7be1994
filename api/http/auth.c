#include "api/http/auth.h"

#include "api/http/address.h"
#include "base/secret.h"

#include <microhttpd.h>
#include <string.h>

#define BEARER "Bearer "

static bool is_allowed(const Guard *guard, const char *authority)
{
    g_autofree char *host = address_host(authority);
    return g_strv_contains((const char *const *)guard->allowed_hosts, host);
}

/* A page that has rebound its name to this machine still sends that name. It cannot know a token.
 */
static bool host_is_ours(const Guard *guard, const char *authority)
{
    if (guard->token || !authority)
        return true;
    g_autofree char *host = address_host(authority);
    return address_is_loopback(host) || is_allowed(guard, authority);
}

static bool origin_is_ours(const Guard *guard, const Credentials *credentials)
{
    const char *site = credentials->fetch_site;
    if (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0)
        return false;
    if (!credentials->origin)
        return true;
    const char *scheme_end = strstr(credentials->origin, "://");
    if (!scheme_end || !credentials->host)
        return false;
    const char *authority = scheme_end + strlen("://");
    return g_ascii_strcasecmp(authority, credentials->host) == 0 || is_allowed(guard, authority);
}

static bool token_is_right(const Guard *guard, const char *authorization)
{
    return !guard->token ||
           (authorization && g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
            secret_matches(guard->token, authorization + strlen(BEARER)));
}

unsigned guard_check(const Guard *guard, const Credentials *credentials, Audience audience,
                     const char **reason)
{
    *reason = "this Host is not the monitor's; add it with --allow-host";
    if (!host_is_ours(guard, credentials->host))
        return MHD_HTTP_FORBIDDEN;
    if (audience == AUDIENCE_PUBLIC)
        return 0;
    *reason = "a page on another origin may not use this monitor";
    if (!origin_is_ours(guard, credentials))
        return MHD_HTTP_FORBIDDEN;
    *reason =
        credentials->authorization
            ? "the token is wrong"
            : "this monitor needs a token: give --token, or send 'Authorization: Bearer TOKEN'";
    return token_is_right(guard, credentials->authorization) ? 0 : MHD_HTTP_UNAUTHORIZED;
}
