#include "api/http/command_response.h"

#include "api/command/frame.h"
#include "api/http/reply.h"
#include "api/limits.h"
#include "base/error.h"
#include "base/threads.h"
#include "sink/render/paint.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LOOK_INTERVAL (G_TIME_SPAN_SECOND / 10)

enum {
    BLOCK_BYTES = 64 << 10
};

typedef struct {
    Site *site;
    Lease *lease;
    Arguments *arguments;
    const Command *command;
    bool framed;
    int body;
    ReplaySource inputs;
    Call call;
    pthread_t thread;
    bool has_turn; /* the handler's thread's own */
    atomic_bool cancelled;

    pthread_mutex_t lock; /* guards the next five */
    pthread_cond_t changed;
    Buffer waiting;
    const char *media_type;
    bool finished;
    GError *error;

    Buffer sending; /* the connection's thread's own */
    size_t sent;
} Exchange;

static void give_up_turn(Exchange *exchange)
{
    if (exchange->has_turn)
        sem_post(&exchange->site->turns);
    exchange->has_turn = false;
}

static bool take_turn(Exchange *exchange, GError **error)
{
    if (exchange->command->access != ACCESS_READ ||
        !arguments_parameter(exchange->arguments, "timeout"))
        return true;
    while (!atomic_load(&exchange->cancelled) && g_get_monotonic_time() < exchange->call.deadline) {
        exchange->has_turn =
            semaphore_wait_until(&exchange->site->turns, g_get_monotonic_time() + LOOK_INTERVAL);
        if (exchange->has_turn)
            return true;
    }
    return FAIL(error, ERROR_UNAVAILABLE, "the monitor is busy with other queries; try again");
}

static bool enqueue(Exchange *exchange, FrameKind kind, Slice bytes)
{
    pthread_mutex_lock(&exchange->lock);
    while (exchange->waiting.length >= BLOCK_BYTES && !atomic_load(&exchange->cancelled))
        pthread_cond_wait(&exchange->changed, &exchange->lock);
    bool wanted = !atomic_load(&exchange->cancelled);
    if (wanted && exchange->framed)
        frame_write_header(kind, bytes.length,
                           buffer_extend(&exchange->waiting, FRAME_HEADER_BYTES));
    if (wanted)
        buffer_append(&exchange->waiting, bytes.data, bytes.length);
    if (!exchange->framed)
        exchange->media_type = rows_media_type(exchange->call.rows);
    pthread_cond_broadcast(&exchange->changed);
    pthread_mutex_unlock(&exchange->lock);
    return wanted;
}

static bool take_output(void *context, OutputChannel channel, Slice bytes)
{
    Exchange *exchange = context;
    if (channel != CHANNEL_RESULT && !exchange->framed)
        return !atomic_load(&exchange->cancelled);
    /* From here on the client sets the pace, and a slow one must not keep others waiting. */
    give_up_turn(exchange);
    return enqueue(exchange, (FrameKind)channel, bytes);
}

static bool open_body(void *context, ReplayInput *input, GError **error)
{
    Exchange *exchange = context;
    if (exchange->body < 0)
        return false;
    int descriptor = fcntl(exchange->body, F_DUPFD_CLOEXEC, 0);
    exchange->body = -1;
    if (descriptor < 0)
        return FAIL(error, ERROR_FAILED, "cannot read the body: %s", g_strerror(errno));
    lseek(descriptor, 0, SEEK_SET);
    *input = (ReplayInput){g_strdup("request"), descriptor};
    return true;
}

static void *run_handler(void *context)
{
    Exchange *exchange = context;
    GError *error = NULL;
    if (take_turn(exchange, &error))
        call_run(&exchange->call, &error);
    give_up_turn(exchange);
    if (error && reply_status(error) == MHD_HTTP_INTERNAL_SERVER_ERROR)
        g_warning("%s over HTTP failed: %s", exchange->command->name, error->message);
    if (exchange->framed) {
        g_auto(Buffer) end = {0};
        frame_describe_end(&exchange->call, error, &end);
        enqueue(exchange, FRAME_END, text_of(&end));
        g_clear_error(&error);
    }
    pthread_mutex_lock(&exchange->lock);
    exchange->error = error;
    exchange->finished = true;
    pthread_cond_broadcast(&exchange->changed);
    pthread_mutex_unlock(&exchange->lock);
    return NULL;
}

/* The lock is held. */
static void cancel(Exchange *exchange)
{
    atomic_store(&exchange->cancelled, true);
    pthread_cond_broadcast(&exchange->changed);
}

static void exchange_free(Exchange *exchange)
{
    rows_free(exchange->call.rows);
    arguments_free(exchange->arguments);
    buffer_clear(&exchange->waiting);
    buffer_clear(&exchange->sending);
    g_clear_error(&exchange->error);
    g_free(exchange);
}

static void exchange_end(void *context)
{
    Exchange *exchange = context;
    pthread_mutex_lock(&exchange->lock);
    cancel(exchange);
    pthread_mutex_unlock(&exchange->lock);
    pthread_join(exchange->thread, NULL);
    exchange_free(exchange);
}

/* Waits for `least` bytes, or for the handler's end, and takes what there is for sending. Returns
 * whether the handler has ended. Meanwhile the client is not the one who is slow. */
static bool collect(Exchange *exchange, size_t least)
{
    lease_renew(exchange->lease, NO_DEADLINE);
    pthread_mutex_lock(&exchange->lock);
    while (!exchange->finished && exchange->waiting.length < least) {
        if (condition_wait_until(&exchange->changed, &exchange->lock,
                                 g_get_monotonic_time() + LOOK_INTERVAL))
            continue;
        if (atomic_load(&exchange->site->stopping) ||
            (exchange->command->access == ACCESS_READ && lease_is_deserted(exchange->lease)))
            cancel(exchange);
    }
    Buffer spent = exchange->sending;
    exchange->sending = exchange->waiting;
    exchange->sent = 0;
    exchange->waiting = spent;
    exchange->waiting.length = 0;
    bool finished = exchange->finished;
    pthread_cond_broadcast(&exchange->changed);
    pthread_mutex_unlock(&exchange->lock);
    return finished;
}

static void expect_reading(Exchange *exchange)
{
    gint64 idle = exchange->site->idle_time;
    gint64 last = exchange->call.deadline ? exchange->call.deadline : NO_DEADLINE;
    lease_renew(exchange->lease, MIN(g_get_monotonic_time(), last) + idle);
}

static ssize_t supply(void *context, G_GNUC_UNUSED uint64_t position, char *block, size_t room)
{
    Exchange *exchange = context;
    if (exchange->sent == exchange->sending.length)
        collect(exchange, 1);
    expect_reading(exchange);
    size_t size = MIN(room, exchange->sending.length - exchange->sent);
    if (size == 0)
        return exchange->error ? MHD_CONTENT_READER_END_WITH_ERROR
                               : MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(block, exchange->sending.data + exchange->sent, size);
    exchange->sent += size;
    return (ssize_t)size;
}

static gint64 deadline_for(const Site *site, const Command *command)
{
    if (command->flags & COMMAND_ENDLESS)
        return 0;
    gint64 bulk = MAX(LIMIT_HTTP_BULK_SECONDS * G_TIME_SPAN_SECOND, site->request_time);
    return g_get_monotonic_time() + (command->flags & COMMAND_BULK ? bulk : site->request_time);
}

static Exchange *exchange_new(Site *site, Lease *lease, Arguments *arguments, const char *accept)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .site = site,
        .lease = lease,
        .arguments = arguments,
        .command = arguments_command(arguments),
        .framed = strstr(accept, MEDIA_FRAMES) != NULL,
        .inputs = {.next = open_body, .context = exchange},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    RowStyle style = command_style(arguments);
    if (!exchange->framed && (!arguments_given(arguments, "format") || style.format == FORMAT_JSON))
        style.format = strstr(accept, MEDIA_JSON_LINES) ? FORMAT_JSON : FORMAT_JSON_ARRAY;
    exchange->call = (Call){
        .arguments = arguments,
        .monitor = site->monitor,
        .rows = rows_new(style, (Output){take_output, exchange}),
        .inputs = &exchange->inputs,
        .deadline = deadline_for(site, exchange->command),
        .cancelled = &exchange->cancelled,
    };
    exchange->media_type = exchange->framed ? MEDIA_FRAMES : rows_media_type(exchange->call.rows);
    return exchange;
}

enum MHD_Result exchange_answer(Site *site, struct MHD_Connection *connection, Lease *lease,
                                Arguments *arguments, int body)
{
    const char *accept =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT);
    Exchange *exchange = exchange_new(site, lease, arguments, accept ? accept : "");
    exchange->body = body;
    if (!thread_try_start(&exchange->thread, "request", run_handler, exchange, NULL)) {
        exchange_free(exchange);
        return reply_error(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "the monitor cannot start another thread", NULL);
    }
    bool finished = collect(exchange, exchange->command->flags & COMMAND_ENDLESS ? 1 : BLOCK_BYTES);
    expect_reading(exchange);
    pthread_mutex_lock(&exchange->lock);
    const char *media_type = exchange->media_type;
    pthread_mutex_unlock(&exchange->lock);
    if (!finished) {
        struct MHD_Response *stream = MHD_create_response_from_callback(
            MHD_SIZE_UNKNOWN, BLOCK_BYTES, supply, exchange, exchange_end);
        if (!stream)
            exchange_end(exchange);
        return reply_with(connection, MHD_HTTP_OK, media_type, stream);
    }
    const GError *error = exchange->error;
    enum MHD_Result queued =
        error ? reply_error(connection, reply_status(error), error->message, &exchange->call.fault)
              : reply_bytes(connection, MHD_HTTP_OK, media_type, text_of(&exchange->sending));
    exchange_end(exchange);
    return queued;
}
