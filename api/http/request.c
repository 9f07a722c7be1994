/* Handles one request: checks its headers, collects its body, and routes it to a command, a page or
 * the cluster. */
#include "api/command/suggest.h"
#include "api/commands/catalog.h"
#include "api/http/command_response.h"
#include "api/http/form.h"
#include "api/http/openapi.h"
#include "api/http/reply.h"
#include "api/limits.h"
#include "api/scheduler/peer_query.h"
#include "api/status/health.h"
#include "api/web/assets.h"
#include "cluster/peer.h"

#include <sys/mman.h>
#include <unistd.h>

#define API_PREFIX "/api/"
#define MEDIA_BYTES "application/octet-stream"
#define NO_SUCH_SHARD "this node has no such shard, or the secret is wrong"
#define MEDIA_METRICS "text/plain; version=0.0.4; charset=utf-8"

enum {
    TOO_LARGE = 413, /* libmicrohttpd's name for it differs between versions */
    MEBIBYTE = 1 << 20,
};

typedef struct {
    HttpContext *http;
    struct MHD_Connection *connection;
    ConnectionTimer *timer;
    const Command *command; /* NULL for a page */
    bool from_peer;         /* from a node of the cluster that knows the secret */
    bool has_chunks;        /* as in CommandRequest */
    RequestKind kind;
    unsigned refusal; /* an HTTP status, or 0 */
    char *reason;
    int body; /* a file in memory, or -1 */
    size_t body_bytes;
} Request;

static const char *header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static void drop_body(Request *request)
{
    if (request->body >= 0)
        close(request->body);
    atomic_fetch_sub(&request->http->held_bytes, request->body_bytes);
    request->body = -1;
    request->body_bytes = 0;
}

/* Records a refusal. It is sent once the body has arrived, because a client that is still sending
 * would not read it. */
G_GNUC_PRINTF(3, 4) static void refuse(Request *request, unsigned status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    request->refusal = status;
    request->reason = g_strdup_vprintf(format, values);
    va_end(values);
    drop_body(request);
}

static void refuse_unknown(Request *request, const char *name)
{
    Suggestion suggestion = {.typed = name};
    for (const Command *const *command = catalog_commands; *command; command++)
        if (catalog_offers_over_http(*command))
            suggestion_consider(&suggestion, (*command)->name);
    g_autofree char *hint = suggestion_phrase(&suggestion, "");
    refuse(request, MHD_HTTP_NOT_FOUND, "there is no command '%s' over HTTP%s", name, hint);
}

static void choose_command(Request *request, const char *path, bool posted)
{
    g_autofree char *name = g_strdelimit(g_strdup(path + strlen(API_PREFIX)), "/", ' ');
    const Command *command = command_find(catalog_commands, name);
    const char *encoding = header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    g_autoptr(GError) error = NULL;
    if (!command || !catalog_offers_over_http(command))
        refuse_unknown(request, name);
    else if (command->access != ACCESS_READ && !posted)
        refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED,
               "%s changes the monitor, so it takes only POST", name);
    else if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0)
        refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
               "send the body without a Content-Encoding");
    else if (!admission_count_as(&request->http->admission, &request->kind,
                                 admission_kind_of(command), &error))
        refuse(request, reply_status(error), "%s", error->message);
    else
        request->command = command;
}

static void examine_peer(Request *request, Cluster *cluster, const char *path)
{
    request->from_peer =
        cluster_admits(cluster, path, header(request, MHD_HTTP_HEADER_AUTHORIZATION));
    if (!request->from_peer)
        refuse(request, MHD_HTTP_FORBIDDEN, NO_SUCH_SHARD);
}

static void examine(Request *request, const char *path, const char *method)
{
    Cluster *cluster = monitor_cluster(request->http->monitor);
    if (cluster && g_str_has_prefix(path, PEER_PREFIX)) {
        examine_peer(request, cluster, path);
        return;
    }
    bool in_api = g_str_has_prefix(path, API_PREFIX);
    bool is_command = in_api && strcmp(path, OPENAPI_PATH) != 0;
    bool posted = strcmp(method, MHD_HTTP_METHOD_POST) == 0;
    bool read =
        strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
    Credentials credentials = {
        .host = header(request, MHD_HTTP_HEADER_HOST),
        .origin = header(request, "Origin"),
        .fetch_site = header(request, "Sec-Fetch-Site"),
        .requested_with = header(request, "X-Requested-With"),
        .authorization = header(request, MHD_HTTP_HEADER_AUTHORIZATION),
    };
    AuthLevel level = in_api || strcmp(path, "/metrics") == 0 ? AUTH_PROTECTED : AUTH_PUBLIC;
    const char *reason = NULL;
    unsigned status = auth_check(&request->http->auth, &credentials, level, &reason);
    if (status)
        refuse(request, status, "%s", reason);
    else if (!read && !(posted && is_command))
        refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "this path does not take that method");
    else if (is_command)
        choose_command(request, path, posted);
}

static bool takes_input(const Request *request)
{
    return request->from_peer || (request->command && (request->command->flags & COMMAND_INPUT));
}

static void keep_body(Request *request, Slice part)
{
    size_t limit = takes_input(request) ? LIMIT_HTTP_INPUT_BYTES : LIMIT_PARAMETER_BYTES;
    size_t held = atomic_fetch_add(&request->http->held_bytes, part.length) + part.length;
    request->body_bytes += part.length;
    if (request->body < 0)
        request->body = memfd_create("request", MFD_CLOEXEC);
    if (request->body_bytes > limit)
        refuse(request, TOO_LARGE, "the body is larger than %zu MiB; send it in parts",
               limit / MEBIBYTE);
    else if (held > LIMIT_HTTP_HELD_BYTES || request->body < 0 ||
             write(request->body, part.data, part.length) != (ssize_t)part.length)
        refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
               "the monitor is taking in too many bodies at once; try again");
}

static bool read_parameters(const Request *request, Arguments *arguments, GError **error)
{
    if (!form_read_url(request->connection, arguments, error))
        return false;
    if (request->body >= 0 && !takes_input(request)) {
        g_autoptr(GMappedFile) body = g_mapped_file_new_from_fd(request->body, FALSE, error);
        if (!body || !form_read_body((Slice){g_mapped_file_get_contents(body), request->body_bytes},
                                     arguments, error))
            return false;
    }
    /* A browser that reconnects to an event stream says where it left off. */
    const char *last_event = header(request, "Last-Event-ID");
    if (last_event && (request->command->flags & COMMAND_ENDLESS) &&
        !arguments_add(arguments, "after", last_event, error))
        return false;
    return arguments_check(arguments, true, error);
}

static enum MHD_Result answer_command(Request *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Arguments) arguments = arguments_new(request->command);
    if (!read_parameters(request, arguments, &error))
        return reply_error(request->connection, reply_status(error), error->message, NULL);
    CommandRequest asked = {request->connection, request->timer, &request->kind, request->body,
                            request->has_chunks};
    return command_respond(request->http, &asked, g_steal_pointer(&arguments));
}

static enum MHD_Result answer_peer(Request *request, const char *path)
{
    g_autoptr(GMappedFile) body =
        request->body < 0 ? NULL : g_mapped_file_new_from_fd(request->body, FALSE, NULL);
    if (request->body >= 0 && !body)
        return reply_error(request->connection, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory",
                           NULL);
    Slice bytes = {body ? g_mapped_file_get_contents(body) : "", request->body_bytes};
    g_auto(Buffer) reply = {0};
    connection_timer_set(request->timer, G_MAXINT64);
    bool is_query = cluster_path_is_query(path);
    PeerQuery query;
    if (is_query)
        peer_query_begin(&query, scheduler_budget(request->http->scheduler),
                         &request->http->peer_query_bytes);
    bool answered = cluster_answer(monitor_cluster(request->http->monitor), path,
                                   header(request, MHD_HTTP_HEADER_AUTHORIZATION), bytes, &reply);
    if (is_query)
        peer_query_end(&query);
    connection_timer_set(request->timer, g_get_monotonic_time() + request->http->request_time);
    return answered ? reply_bytes(request->connection, MHD_HTTP_OK, MEDIA_BYTES,
                                  (Slice){reply.data, reply.length})
                    : reply_error(request->connection, MHD_HTTP_FORBIDDEN, NO_SUCH_SHARD, NULL);
}

static enum MHD_Result answer_probe(const Request *request, bool readiness)
{
    g_auto(MonitorStatus) status = {0};
    monitor_status(request->http->monitor, &status);
    const char *obstacle = health_obstacle(&status, readiness);
    g_autofree char *line = g_strconcat(obstacle ? obstacle : "ok", "\n", NULL);
    return reply_bytes(request->connection, obstacle ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                       MEDIA_TEXT, slice_of(line));
}

static enum MHD_Result answer_metrics(const Request *request)
{
    Metrics *metrics = metrics_new();
    scheduler_write_metrics(request->http->scheduler, metrics);
    admission_write_metrics(&request->http->admission, metrics);
    g_autofree char *of_server = metrics_finish(metrics);
    g_autofree char *of_monitor = health_metrics(request->http->monitor);
    g_autofree char *text = g_strconcat(of_monitor, of_server, NULL);
    return reply_bytes(request->connection, MHD_HTTP_OK, MEDIA_METRICS, slice_of(text));
}

static enum MHD_Result answer_page(const Request *request, const char *path)
{
    if (strcmp(path, "/healthz") == 0 || strcmp(path, "/readyz") == 0)
        return answer_probe(request, strcmp(path, "/readyz") == 0);
    if (strcmp(path, "/metrics") == 0)
        return answer_metrics(request);
    if (strcmp(path, OPENAPI_PATH) == 0) {
        g_autofree char *text = openapi_describe();
        return reply_bytes(request->connection, MHD_HTTP_OK, MEDIA_JSON, slice_of(text));
    }
    WebAsset asset;
    if (web_asset_find(path, &asset))
        return reply_bytes(request->connection, MHD_HTTP_OK, asset.media_type, asset.bytes);
    return reply_error(request->connection, MHD_HTTP_NOT_FOUND,
                       "there is no such page; " OPENAPI_PATH
                       " lists what there is. A proxy must take its own prefix off the path: in "
                       "nginx, end proxy_pass with a slash",
                       NULL);
}

static enum MHD_Result answer(Request *request, const char *path)
{
    connection_timer_set(request->timer, g_get_monotonic_time() + request->http->idle_time);
    if (request->refusal)
        return reply_error(request->connection, request->refusal, request->reason, NULL);
    if (request->from_peer)
        return answer_peer(request, path);
    return request->command ? answer_command(request) : answer_page(request, path);
}

enum MHD_Result http_on_request(void *http, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **state)
{
    /* A proxy that puts "/" in place of "/sub" turns "/sub/x" into "//x". */
    path += g_str_has_prefix(path, "//");
    Request *request = *state;
    if (!request) {
        *state = request = g_new(Request, 1);
        *request = (Request){.http = http, .connection = connection, .body = -1};
        request->has_chunks = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
        request->timer =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        connection_timer_set(request->timer, g_get_monotonic_time() + request->http->request_time);
        examine(request, path, method);
        bool asks_first = header(request, MHD_HTTP_HEADER_EXPECT) != NULL;
        return request->refusal && asks_first ? answer(request, path) : MHD_YES;
    }
    if (*size == 0)
        return answer(request, path);
    if (!request->refusal)
        keep_body(request, (Slice){data, *size});
    *size = 0;
    return MHD_YES;
}

void http_on_request_end(G_GNUC_UNUSED void *http, G_GNUC_UNUSED struct MHD_Connection *connection,
                         void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode cause)
{
    Request *request = g_steal_pointer(state);
    if (!request)
        return;
    connection_timer_set(request->timer, g_get_monotonic_time() + request->http->idle_time);
    admission_count_as(&request->http->admission, &request->kind, REQUEST_UNCOUNTED, NULL);
    drop_body(request);
    g_free(request->reason);
    g_free(request);
}

void http_on_connection(void *context, struct MHD_Connection *connection, void **timer,
                        enum MHD_ConnectionNotificationCode event)
{
    HttpContext *http = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *timer = connection_timer_start(http->timeouts, socket,
                                        g_get_monotonic_time() + http->idle_time);
    } else if (*timer) {
        connection_timer_stop(http->timeouts, g_steal_pointer(timer));
    }
}
