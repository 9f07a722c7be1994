#include "api/http/server.h"

#include "api/http/address.h"
#include "api/http/context.h"
#include "api/http/token.h"
#include "api/limits.h"
#include "api/socket/listener.h"
#include "base/error.h"
#include "base/threads.h"
#include "index/time/calendar.h"
#include "monitor/monitor.h"

#include <sys/resource.h>

struct Server {
    HttpContext http;
    char *url;
    struct MHD_Daemon *daemon;
    Listener *listener;
};

const Parameter server_parameters[] = {
    {PARAMETER("listen", TEXT, "HOST:PORT",
               "Serve the dashboard and the API here; beyond loopback it needs a token"),
     .flags = PARAMETER_LOCAL, .fallback = "127.0.0.1:8420"},
    {PARAMETER("token", TEXT, "TOKEN",
               "Ask HTTP clients for this secret; best given as TIDINGS_TOKEN"),
     .flags = PARAMETER_LOCAL | PARAMETER_SECRET, .yields_to = "token-file"},
    {PARAMETER("token-file", PATH, "FILE", "A file that holds the token"),
     .flags = PARAMETER_LOCAL},
    {PARAMETER("allow-host", TEXT, "HOST", "A name under which a proxy offers this monitor"),
     .flags = PARAMETER_LOCAL | PARAMETER_REPEATED},
    {PARAMETER("request-timeout", DURATION, "DURATION",
               "The time for sending an HTTP request, and again for answering it"),
     .flags = PARAMETER_LOCAL, .fallback = "60s", .minimum = 1, .maximum = WEEK_MS},
    {PARAMETER("query-memory", SIZE, "SIZE",
               "Memory that all queries share; by default a quarter of what the process may use"),
     .flags = PARAMETER_LOCAL, .minimum = LIMIT_QUERY_MEMORY_MIN},
    {0},
};

static bool read_arguments(const Arguments *arguments, ListenAddress *address, char **token,
                           GError **error)
{
    const char *listen = arguments_text(arguments, "listen");
    if (!address_resolve(listen, address, error) || !token_from(arguments, token, error))
        return false;
    return address->loopback || *token ||
           FAIL(error, ERROR_USAGE,
                "--listen %s can be reached from other machines, so it needs a token: set "
                "TIDINGS_TOKEN, or give --token-file",
                listen);
}

bool server_check_arguments(const Arguments *arguments, GError **error)
{
    ListenAddress address;
    g_autofree char *token = NULL;
    return read_arguments(arguments, &address, &token, error);
}

static GStrv read_allowed_hosts(const Arguments *arguments)
{
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    for (const char *const *given = arguments_list(arguments, "allow-host"); *given; given++) {
        g_autofree char *host = address_host(*given);
        g_strv_builder_add(hosts, host);
    }
    return g_strv_builder_end(hosts);
}

static bool start_daemon(Server *server, const ListenAddress *address, GError **error)
{
    int listener = address_listen(address, &server->url, error);
    if (listener < 0)
        return false;
    HttpContext *http = &server->http;
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        http_on_request, http,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_CONNECTION, http_on_connection, http,
        MHD_OPTION_NOTIFY_COMPLETED, http_on_request_end, http,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)LIMIT_HTTP_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LIMIT_HTTP_HEAD_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_SMALL_STACK_BYTES,
        MHD_OPTION_END);
    // clang-format on
    return server->daemon ||
           FAIL(error, ERROR_FAILED, "cannot start the HTTP server on %s", server->url);
}

/* The usual soft limit of 1,024 would let connections take the descriptors that a flush needs. */
static void raise_file_limit(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

Server *server_start(Monitor *monitor, const Arguments *arguments, GError **error)
{
    g_autoptr(Server) server = g_new0(Server, 1);
    HttpContext *http = &server->http;
    http->monitor = monitor;
    http->auth.allowed_hosts = read_allowed_hosts(arguments);
    http->request_time = arguments_integer(arguments, "request-timeout") * G_TIME_SPAN_MILLISECOND;
    http->idle_time = MIN(http->request_time, LIMIT_HTTP_IDLE_SECONDS * G_TIME_SPAN_SECOND);
    http->scheduler = scheduler_new((size_t)arguments_integer(arguments, "query-memory"));
    raise_file_limit();
    ListenAddress address;
    if (!read_arguments(arguments, &address, &http->auth.token, error))
        return NULL;
    http->timeouts = timeouts_start(error);
    if (!http->timeouts)
        return NULL;
    /* A Unix socket in a shared directory would be of no use to the other machines. */
    if (!monitor_is_shared(monitor) &&
        !(server->listener = listener_start(monitor, http->scheduler, error)))
        return NULL;
    return start_daemon(server, &address, error) ? g_steal_pointer(&server) : NULL;
}

const char *server_url(const Server *server)
{
    return server->url;
}

void server_stop(Server *server)
{
    atomic_store(&server->http.stopping, true);
    if (server->http.timeouts)
        timeouts_reset_unfinished(server->http.timeouts);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    g_clear_pointer(&server->listener, listener_stop);
    g_clear_pointer(&server->http.timeouts, timeouts_stop);
    scheduler_free(server->http.scheduler);
    g_strfreev(server->http.auth.allowed_hosts);
    g_free(server->http.auth.token);
    g_free(server->url);
    g_free(server);
}
