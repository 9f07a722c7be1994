#include "sink/redis/url.h"

#include "base/error.h"

#include <stddef.h>
#include <string.h>

enum {
    REDIS_PORT = 6379,
    SENTINEL_PORT = 26379,
    DECIMAL = 10
};

typedef struct {
    const char *start;
    bool tls;
    bool sentinel;
    bool socket;
} Scheme;

static const Scheme SCHEMES[] = {
    {.start = "redis://"},
    {.start = "rediss://", .tls = true},
    {.start = "valkey://"},
    {.start = "valkeys://", .tls = true},
    {.start = "redis+sentinel://", .sentinel = true},
    {.start = "rediss+sentinel://", .tls = true, .sentinel = true},
    {.start = "unix://", .socket = true},
    {.start = "redis+unix://", .socket = true},
};

static const struct {
    const char *name;
    size_t offset;
    bool needs_tls;
} PARAMETERS[] = {
    {"user", offsetof(RedisUrl, user), false},
    {"username", offsetof(RedisUrl, user), false},
    {"password", offsetof(RedisUrl, password), false},
    {"sentinel_user", offsetof(RedisUrl, sentinel_user), false},
    {"sentinel_password", offsetof(RedisUrl, sentinel_password), false},
    {"cacert", offsetof(RedisUrl, authority_file), true},
    {"cert", offsetof(RedisUrl, certificate_file), true},
    {"key", offsetof(RedisUrl, key_file), true},
};

#define BAD_ESCAPE "has a % that begins no escape; write it as %25"

static void clear_endpoint(void *endpoint)
{
    g_free(((Endpoint *)endpoint)->host);
}

GArray *endpoints_new(void)
{
    GArray *endpoints = g_array_new(FALSE, FALSE, sizeof(Endpoint));
    g_array_set_clear_func(endpoints, clear_endpoint);
    return endpoints;
}

static bool read_number(const char *text, int least, int most, int *number)
{
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(text, DECIMAL, (guint64)least, (guint64)most, &value, NULL))
        return false;
    *number = (int)value;
    return true;
}

bool endpoints_add(GArray *endpoints, const char *text, int default_port)
{
    Endpoint endpoint = {.port = default_port};
    const char *colon = g_str_has_suffix(text, "]") ? NULL : strrchr(text, ':');
    if (colon && !read_number(colon + 1, 1, G_MAXUINT16, &endpoint.port))
        return false;
    size_t length = colon ? (size_t)(colon - text) : strlen(text);
    size_t bracket = length > 2 && text[0] == '[' && text[length - 1] == ']';
    g_autofree char *host = g_strndup(text + bracket, length - 2 * bracket);
    bool is_name = *host && !host[strspn(host, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._")];
    if (!is_name && !g_hostname_is_ip_address(host))
        return false;
    endpoint.host = g_steal_pointer(&host);
    g_array_append_val(endpoints, endpoint);
    return true;
}

void redis_url_free(RedisUrl *url)
{
    if (!url)
        return;
    g_array_unref(url->endpoints);
    char *const strings[] = {url->user,
                             url->password,
                             url->service,
                             url->sentinel_user,
                             url->sentinel_password,
                             url->authority_file,
                             url->certificate_file,
                             url->key_file,
                             url->shown};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_free(url);
}

/* unescape and the read_* functions return a description of what is wrong, or NULL on success.
 * Those that take a mutable string split it in place. */

static const char *unescape(const char *text, char **value)
{
    g_clear_pointer(value, g_free);
    if (!*text)
        return NULL;
    *value = g_uri_unescape_string(text, NULL);
    return *value ? NULL : BAD_ESCAPE;
}

/* Returns the `@` that ends the login, or NULL. Generated passwords contain `/`, `?` and `@`, and
 * people paste them in unescaped, so this is the last `@` before the first known parameter. */
static char *find_login_end(char *text, bool socket)
{
    if (socket && text[0] == '/')
        return NULL;
    char *end = text + strlen(text);
    for (size_t i = 0; i < G_N_ELEMENTS(PARAMETERS); i++) {
        g_autofree char *start = g_strdup_printf("%s=", PARAMETERS[i].name);
        for (char *at = text; (at = strpbrk(at, "?&")) && at < end; at++)
            if (g_str_has_prefix(at + 1, start))
                end = at;
    }
    return memrchr(text, '@', (size_t)(end - text));
}

/* As for redis-cli, a login without a colon is a password. */
static const char *read_login(char *login, RedisUrl *url)
{
    const char *user = strchr(login, ':') ? strsep(&login, ":") : "";
    const char *fault = unescape(user, &url->user);
    return fault ? fault : unescape(login, &url->password);
}

static const char *read_database(const char *text, RedisUrl *url)
{
    if (!text || !*text || read_number(text, 0, G_MAXINT, &url->database))
        return NULL;
    return "has a database that is not a number";
}

static const char *read_parameter(char *value, RedisUrl *url)
{
    const char *name = strsep(&value, "=");
    if (value && g_str_equal(name, "db"))
        return read_database(value, url);
    for (size_t i = 0; value && i < G_N_ELEMENTS(PARAMETERS); i++) {
        if (!g_str_equal(name, PARAMETERS[i].name))
            continue;
        if (PARAMETERS[i].needs_tls && !url->tls)
            return "names a certificate or key, so it must begin with rediss://";
        return unescape(value, &G_STRUCT_MEMBER(char *, url, PARAMETERS[i].offset));
    }
    return "has an unknown parameter; those known are db, user, password, sentinel_user, "
           "sentinel_password, cacert, cert and key";
}

static const char *read_socket(const char *path, RedisUrl *url)
{
    Endpoint endpoint = {0};
    if (path[0] != '/')
        return "needs the socket's whole path, as in unix:///run/redis/redis.sock";
    const char *fault = unescape(path, &endpoint.host);
    g_array_append_val(url->endpoints, endpoint);
    return fault;
}

static const char *read_hosts(char *path, bool sentinel, RedisUrl *url)
{
    for (char *hosts = strsep(&path, "/"); hosts;)
        if (!endpoints_add(url->endpoints, strsep(&hosts, ","),
                           sentinel ? SENTINEL_PORT : REDIS_PORT))
            return "needs a host and perhaps a port, as in redis://localhost:6379";
    const char *fault = sentinel && path ? unescape(strsep(&path, "/"), &url->service) : NULL;
    if (sentinel && !url->service && !fault)
        return "needs the master's name, as in redis+sentinel://host:26379/mymaster";
    return fault ? fault : read_database(path, url);
}

static const char *read_url(char *text, RedisUrl *url)
{
    Scheme scheme = {.start = "", .socket = text[0] == '/'};
    for (size_t i = 0; i < G_N_ELEMENTS(SCHEMES); i++)
        if (g_ascii_strncasecmp(text, SCHEMES[i].start, strlen(SCHEMES[i].start)) == 0)
            scheme = SCHEMES[i];
    if (!*scheme.start && strstr(text, ":/"))
        return "must begin with redis://, rediss://, redis+sentinel:// or unix://";
    url->tls = scheme.tls;
    char *rest = text + strlen(scheme.start);
    char *login_end = find_login_end(rest, scheme.socket);
    const char *fault = NULL;
    if (login_end) {
        *login_end = '\0';
        fault = read_login(rest, url);
        rest = login_end + 1;
    }
    char *place = strsep(&rest, "?");
    url->shown = g_strconcat(scheme.start, place, NULL);
    if (!fault)
        fault = scheme.socket ? read_socket(place, url) : read_hosts(place, scheme.sentinel, url);
    while (!fault && rest && *rest)
        fault = read_parameter(strsep(&rest, "&"), url);
    return fault;
}

RedisUrl *redis_url_parse(const char *text, GError **error)
{
    g_autoptr(RedisUrl) url = g_new0(RedisUrl, 1);
    url->endpoints = endpoints_new();
    g_autofree char *copy = g_strdup(text);
    const char *fault = read_url(g_strstrip(copy), url);
    if (fault)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "the URL of --redis %s", fault);
    return fault ? NULL : g_steal_pointer(&url);
}
