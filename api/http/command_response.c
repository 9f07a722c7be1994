#include "api/http/command_response.h"

#include "api/command/frame.h"
#include "api/commands/query_request.h"
#include "api/http/reply.h"
#include "api/limits.h"
#include "base/error.h"
#include "base/threads.h"
#include "sink/render/paint.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define POLL_INTERVAL (G_TIME_SPAN_SECOND / 10)

enum {
    BLOCK_BYTES = 64 << 10
};

typedef struct {
    HttpContext *http;
    ConnectionTimer *timer;
    Arguments *arguments;
    const Command *command;
    bool framed;
    RowStyle style;
    int body;
    ReplayInputs inputs;
    Call call;
    pthread_t thread;
    atomic_bool cancelled;

    pthread_mutex_t lock; /* Guards waiting, media_type, finished and error. */
    pthread_cond_t changed;
    Buffer waiting;
    const char *media_type;
    bool finished;
    GError *error;

    Buffer sending; /* Only the connection's thread uses `sending` and `sent`. */
    size_t sent;
} CommandResponse;

static bool enqueue(CommandResponse *response, FrameKind kind, Slice bytes)
{
    pthread_mutex_lock(&response->lock);
    while (response->waiting.length >= BLOCK_BYTES && !atomic_load(&response->cancelled))
        pthread_cond_wait(&response->changed, &response->lock);
    bool wanted = !atomic_load(&response->cancelled);
    if (wanted && response->framed)
        frame_write_header(kind, bytes.length,
                           buffer_extend(&response->waiting, FRAME_HEADER_BYTES));
    if (wanted)
        buffer_append(&response->waiting, bytes.data, bytes.length);
    if (!response->framed)
        response->media_type = rows_media_type(response->call.rows);
    pthread_cond_broadcast(&response->changed);
    pthread_mutex_unlock(&response->lock);
    return wanted;
}

static bool take_output(void *context, OutputChannel channel, Slice bytes)
{
    CommandResponse *response = context;
    if (channel != CHANNEL_RESULT && !response->framed)
        return !atomic_load(&response->cancelled);
    return enqueue(response, (FrameKind)channel, bytes);
}

static bool open_body(void *context, ReplayInput *input, GError **error)
{
    CommandResponse *response = context;
    if (response->body < 0)
        return false;
    int descriptor = fcntl(response->body, F_DUPFD_CLOEXEC, 0);
    response->body = -1;
    if (descriptor < 0)
        return FAIL(error, ERROR_FAILED, "cannot read the body: %s", g_strerror(errno));
    lseek(descriptor, 0, SEEK_SET);
    *input = (ReplayInput){g_strdup("request"), descriptor};
    return true;
}

static void *run_handler(void *context)
{
    CommandResponse *response = context;
    GError *error = NULL;
    scheduler_run(response->http->scheduler, &response->call, response->style,
                  (Output){take_output, response}, &error);
    if (error && reply_status(error) == MHD_HTTP_INTERNAL_SERVER_ERROR)
        g_warning("%s over HTTP failed: %s", response->command->name, error->message);
    if (response->framed) {
        g_auto(Buffer) end = {0};
        frame_describe_end(&response->call, error, &end);
        enqueue(response, FRAME_END, text_of(&end));
        g_clear_error(&error);
    }
    pthread_mutex_lock(&response->lock);
    if (!response->framed)
        response->media_type = rows_media_type(response->call.rows);
    response->error = error;
    response->finished = true;
    pthread_cond_broadcast(&response->changed);
    pthread_mutex_unlock(&response->lock);
    return NULL;
}

/* The caller holds the lock. */
static void cancel(CommandResponse *response)
{
    atomic_store(&response->cancelled, true);
    pthread_cond_broadcast(&response->changed);
}

static void response_free(CommandResponse *response)
{
    g_clear_pointer(&response->call.rows, rows_free);
    arguments_free(response->arguments);
    buffer_clear(&response->waiting);
    buffer_clear(&response->sending);
    g_clear_error(&response->error);
    g_free(response);
}

static void response_end(void *context)
{
    CommandResponse *response = context;
    pthread_mutex_lock(&response->lock);
    cancel(response);
    pthread_mutex_unlock(&response->lock);
    pthread_join(response->thread, NULL);
    response_free(response);
}

/* Waits for `least` bytes or for the handler to end, and moves the waiting output to `sending`.
 * Returns whether the handler has ended. The connection has no deadline meanwhile, because the
 * delay is not the client's. */
static bool collect(CommandResponse *response, size_t least)
{
    connection_timer_set(response->timer, NO_DEADLINE);
    pthread_mutex_lock(&response->lock);
    while (!response->finished && response->waiting.length < least) {
        if (condition_wait_until(&response->changed, &response->lock,
                                 g_get_monotonic_time() + POLL_INTERVAL))
            continue;
        if (atomic_load(&response->http->stopping) ||
            (response->command->access == ACCESS_READ &&
             connection_timer_client_closed(response->timer)))
            cancel(response);
    }
    Buffer spent = response->sending;
    response->sending = response->waiting;
    response->sent = 0;
    response->waiting = spent;
    response->waiting.length = 0;
    bool finished = response->finished;
    pthread_cond_broadcast(&response->changed);
    pthread_mutex_unlock(&response->lock);
    return finished;
}

static void set_read_deadline(CommandResponse *response)
{
    gint64 idle = response->http->idle_time;
    gint64 last = response->call.deadline ? response->call.deadline : NO_DEADLINE;
    connection_timer_set(response->timer, MIN(g_get_monotonic_time(), last) + idle);
}

static ssize_t end_stream(const CommandResponse *response)
{
    if (response->error) {
        connection_timer_reset_unfinished(response->timer);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    connection_timer_set_unfinished(response->timer, false);
    return MHD_CONTENT_READER_END_OF_STREAM;
}

static ssize_t read_block(void *context, G_GNUC_UNUSED uint64_t position, char *block, size_t room)
{
    CommandResponse *response = context;
    if (response->sent == response->sending.length)
        collect(response, 1);
    set_read_deadline(response);
    size_t size = MIN(room, response->sending.length - response->sent);
    if (size == 0)
        return end_stream(response);
    memcpy(block, response->sending.data + response->sent, size);
    response->sent += size;
    return (ssize_t)size;
}

static gint64 deadline_for(const HttpContext *http, const Command *command)
{
    if (command->flags & COMMAND_ENDLESS)
        return 0;
    gint64 bulk = MAX(LIMIT_HTTP_BULK_SECONDS * G_TIME_SPAN_SECOND, http->request_time);
    return g_get_monotonic_time() + (command->flags & COMMAND_BULK ? bulk : http->request_time);
}

static CommandResponse *response_new(HttpContext *http, ConnectionTimer *timer,
                                     Arguments *arguments, const char *accept)
{
    CommandResponse *response = g_new(CommandResponse, 1);
    *response = (CommandResponse){
        .http = http,
        .timer = timer,
        .arguments = arguments,
        .command = arguments_command(arguments),
        .framed = strstr(accept, MEDIA_FRAMES) != NULL,
        .inputs = {.next = open_body, .context = response},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    RowStyle style = command_style(arguments);
    if (!response->framed && (!arguments_given(arguments, "format") || style.format == FORMAT_JSON))
        style.format = strstr(accept, MEDIA_JSON_LINES) ? FORMAT_JSON : FORMAT_JSON_ARRAY;
    response->call = (Call){
        .arguments = arguments,
        .monitor = http->monitor,
        .inputs = &response->inputs,
        .deadline = deadline_for(http, response->command),
        .cancelled = &response->cancelled,
    };
    response->call.deadline = query_request_deadline(&response->call);
    response->style = style;
    response->media_type = MEDIA_FRAMES;
    return response;
}

static enum MHD_Result stream_reply(CommandResponse *response, const CommandRequest *request,
                                    const char *media_type)
{
    g_autoptr(GError) error = NULL;
    if (*request->kind == REQUEST_READ &&
        !admission_count_as(&response->http->admission, request->kind, REQUEST_LONG_REPLY,
                            &error)) {
        response_end(response);
        return reply_error(request->connection, reply_status(error), error->message, NULL);
    }
    struct MHD_Response *stream = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_block, response, response_end);
    if (!stream)
        response_end(response);
    else if (*request->kind == REQUEST_EVENT_STREAM)
        MHD_add_response_header(stream, "X-Accel-Buffering", "no"); /* or nginx holds events back */
    else if (!request->has_chunks)
        connection_timer_set_unfinished(request->timer, true);
    return reply_with(request->connection, MHD_HTTP_OK, media_type, stream);
}

enum MHD_Result command_respond(HttpContext *http, const CommandRequest *request,
                                Arguments *arguments)
{
    struct MHD_Connection *connection = request->connection;
    const char *accept =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT);
    CommandResponse *response = response_new(http, request->timer, arguments, accept ? accept : "");
    response->body = request->body;
    if (!thread_try_start(&response->thread, "request", run_handler, response, NULL)) {
        response_free(response);
        return reply_error(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "the monitor cannot start another thread", NULL);
    }
    bool finished = collect(response, response->command->flags & COMMAND_ENDLESS ? 1 : BLOCK_BYTES);
    set_read_deadline(response);
    pthread_mutex_lock(&response->lock);
    const char *media_type = response->media_type;
    pthread_mutex_unlock(&response->lock);
    if (!finished)
        return stream_reply(response, request, media_type);
    const GError *error = response->error;
    enum MHD_Result queued =
        error ? reply_error(connection, reply_status(error), error->message, &response->call.fault)
              : reply_bytes(connection, MHD_HTTP_OK, media_type, text_of(&response->sending));
    response_end(response);
    return queued;
}
