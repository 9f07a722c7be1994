#include "sink/redis/locator.h"

#include "base/error.h"
#include "base/secret.h"
#include "sink/redis/tls.h"

#define PASSWORD_FILE_OPTION "--redis-password-file"

struct Locator {
    RedisUrl *url;
    char *password_file;
    bool may_be_cluster; /* the prefix has a hash tag */
    /* The cluster's nodes as last seen. They are tried as well, in case those in the URL are
     * gone. */
    GArray *members;
    GArray *redirect; /* the target of a MOVED that has yet to be followed; empty if none */
    char *host;       /* the host of the last connection */
    /* Counts attempts to connect, so that each starts with the next server. */
    size_t turn;
};

Locator *locator_new(const RedisConfig *config, GError **error)
{
    if (config->prefix && !*config->prefix) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "--redis-prefix may not be empty");
        return NULL;
    }
    g_autoptr(RedisUrl) url = redis_url_parse(config->url, error);
    if (!url || !redis_tls_check(url, error))
        return NULL;
    if (config->password || config->password_file) {
        g_free(url->password);
        url->password = config->password_file
                            ? secret_read(config->password_file, PASSWORD_FILE_OPTION, error)
                            : g_strdup(config->password);
        if (!url->password)
            return NULL;
    }
    Locator *locator = g_new(Locator, 1);
    *locator = (Locator){.url = g_steal_pointer(&url),
                         .password_file = g_strdup(config->password_file),
                         .may_be_cluster = config->prefix && strchr(config->prefix, '{'),
                         .members = endpoints_new(),
                         .redirect = endpoints_new()};
    return locator;
}

void locator_free(Locator *locator)
{
    if (!locator)
        return;
    redis_url_free(locator->url);
    g_array_unref(locator->members);
    g_array_unref(locator->redirect);
    g_free(locator->password_file);
    g_free(locator->host);
    g_free(locator);
}

const char *locator_address(const Locator *locator)
{
    return locator->url->shown;
}

/* Each line of CLUSTER NODES begins `ID HOST:PORT@BUS`. */
static void learn_members(Locator *locator, const char *nodes)
{
    g_auto(GStrv) lines = g_strsplit(nodes, "\n", 0);
    if (*lines)
        g_array_set_size(locator->members, 0);
    for (size_t i = 0; lines[i]; i++) {
        char *rest = lines[i];
        strsep(&rest, " ");
        if (rest)
            endpoints_add(locator->members, strsep(&rest, "@ "), 0);
    }
}

static Link *connect_server(Locator *locator, const Endpoint *endpoint, GError **error)
{
    const RedisUrl *url = locator->url;
    /* A user without a password may be one that Redis knows as `nopass`. */
    const char *password = url->user && !url->password ? "" : url->password;
    g_autoptr(Link) link = link_open(url, endpoint, url->user, password, error);
    if (!link)
        return NULL;
    g_free(locator->host);
    locator->host = g_strdup(endpoint->host);
    if (url->database) {
        g_autofree char *database = g_strdup_printf("%d", url->database);
        LINK_QUEUE(link, "SELECT", database);
        g_autoptr(GPtrArray) selected = link_exchange_checked(link, error);
        if (!selected)
            return NULL;
    }
    if (locator->may_be_cluster) {
        LINK_QUEUE(link, "CLUSTER", "NODES");
        g_autoptr(GPtrArray) nodes = link_exchange(link, error);
        if (!nodes)
            return NULL;
        learn_members(locator, reply_text(nodes->pdata[0]));
    }
    return g_steal_pointer(&link);
}

/* Connects to the master that `sentinel` names. A Sentinel that is out of date may name a replica.
 * The first write then fails with READONLY, and the next attempt asks another Sentinel. */
static Link *connect_master(Locator *locator, const Endpoint *sentinel, GError **error)
{
    const RedisUrl *url = locator->url;
    g_autoptr(Link) link =
        link_open(url, sentinel, url->sentinel_user, url->sentinel_password, error);
    if (link)
        LINK_QUEUE(link, "SENTINEL", "get-master-addr-by-name", url->service);
    g_autoptr(GPtrArray) replies = link ? link_exchange_checked(link, error) : NULL;
    if (!replies) {
        g_prefix_error(error, "Sentinel %s:%d: ", sentinel->host, sentinel->port);
        return NULL;
    }
    g_autofree char *address =
        g_strdup_printf("%s:%s", reply_text(reply_element(replies->pdata[0], 0)),
                        reply_text(reply_element(replies->pdata[0], 1)));
    g_autoptr(GArray) master = endpoints_new();
    if (!endpoints_add(master, address, 0)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "Sentinel %s:%d knows no master named '%s'",
                    sentinel->host, sentinel->port, url->service);
        return NULL;
    }
    Link *server = connect_server(locator, &g_array_index(master, Endpoint, 0), error);
    if (!server)
        g_prefix_error(error, "master %s: ", address);
    return server;
}

static bool reread_password(Locator *locator, GError **error)
{
    char *password = secret_read(locator->password_file, PASSWORD_FILE_OPTION, error);
    if (password) {
        g_free(locator->url->password);
        locator->url->password = password;
    }
    return password != NULL;
}

Link *locator_connect(Locator *locator, GError **error)
{
    if (locator->password_file && !reread_password(locator, error))
        return NULL;
    if (locator->redirect->len) {
        g_autoptr(GArray) redirect = locator->redirect;
        locator->redirect = endpoints_new();
        return connect_server(locator, &g_array_index(redirect, Endpoint, 0), error);
    }
    const GArray *named = locator->url->endpoints;
    size_t count = named->len + locator->members->len;
    for (size_t tried = 1;; tried++) {
        size_t index = locator->turn++ % count;
        const Endpoint *endpoint =
            index < named->len ? &g_array_index(named, Endpoint, index)
                               : &g_array_index(locator->members, Endpoint, index - named->len);
        /* One call tries only as many servers as the URL names, since each dead one may cost a
         * timeout and stopping the publisher has to wait for that. */
        bool last = tried >= named->len;
        Link *link = locator->url->service ? connect_master(locator, endpoint, last ? error : NULL)
                                           : connect_server(locator, endpoint, last ? error : NULL);
        if (link || last)
            return link;
    }
}

/* The error reads `MOVED SLOT HOST:PORT`. An empty host means the host that sent it. */
bool locator_follow(Locator *locator, const GError *error)
{
    if (!g_str_has_prefix(error->message, "MOVED "))
        return false;
    const char *target = strrchr(error->message, ' ') + 1;
    bool has_host = strrchr(target, ':') != target;
    g_autofree char *address = g_strconcat(has_host ? "" : locator->host, target, NULL);
    return endpoints_add(locator->redirect, address, 0);
}
