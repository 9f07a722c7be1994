#include "api/socket/session.h"

#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/options/monitor.h"
#include "api/options/webhooks.h"
#include "api/socket/wire.h"
#include "base/error.h"
#include "monitor/monitor.h"
#include "sink/render/paint.h"

#include <pthread.h>
#include <unistd.h>

enum {
    DECIMAL = 10
};

typedef struct {
    Monitor *monitor;
    int connection;
    pthread_mutex_t sending; /* a replay may ask for input and report progress from two threads */
    bool broken;             /* part of a frame may have been sent */
} Session;

static bool send_frame(Session *session, FrameKind kind, Slice payload)
{
    pthread_mutex_lock(&session->sending);
    bool sent = !session->broken && wire_send(session->connection, kind, payload, -1);
    session->broken = !sent;
    pthread_mutex_unlock(&session->sending);
    return sent;
}

static bool send_output(void *session, OutputChannel channel, Slice bytes)
{
    return send_frame(session, (FrameKind)channel, bytes);
}

static bool fetch_input(void *context, ReplayInput *input, GError **error)
{
    Session *session = context;
    g_auto(Buffer) payload = {0};
    FrameKind kind = FRAME_NO_INPUT;
    int descriptor = -1;
    if (!send_frame(session, FRAME_WANT_INPUT, slice_of("")) ||
        !wire_receive(session->connection, &kind, &payload, &descriptor))
        return FAIL(error, ERROR_UNAVAILABLE, "the command line has left");
    if (descriptor >= 0) {
        *input = (ReplayInput){g_strdup(payload.data), descriptor};
        return true;
    }
    if (kind != FRAME_NO_INPUT)
        return FAIL(error, ERROR_FAILED, "the monitor has too many files open to take %s",
                    payload.data);
    if (payload.length)
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, payload.data);
    return false;
}

/* The next word of FRAME_CALL, or an empty one at its end. */
static const char *take_word(Slice *words)
{
    const char *word = words->data;
    size_t taken = MIN(strlen(word) + 1, words->length);
    *words = (Slice){word + taken, words->length - taken};
    return word;
}

/* Whether the monitor was started with one of the options that FRAME_CALL may name. */
static bool was_started_with(const Monitor *monitor, const char *option)
{
    const MonitorConfig *config = monitor_config(monitor);
    if (strcmp(option, "redis") == 0)
        return config->redis.url != NULL;
    return strcmp(option, "lexicon") == 0 && config->storage.lexicons &&
           config->storage.lexicons[0];
}

static void note_if_ineffective(Session *session, const char *option)
{
    if (!*option || was_started_with(session->monitor, option))
        return;
    g_autofree char *note = g_strdup_printf(
        "--%s has no effect: the monitor that runs on this directory was started without it",
        option);
    send_frame(session, FRAME_NOTE, slice_of(note));
}

/* Whoever can open the socket may name a webhook to post to, which an HTTP client may not. */
static bool take_argument(const Session *session, Arguments *arguments, const char *name,
                          const char *value, GError **error)
{
    if (g_str_has_prefix(name, "--"))
        return monitor_option_check(monitor_config(session->monitor), name + strlen("--"), value,
                                    error);
    return is_webhook_option(name) ? arguments_add(arguments, name, value, error)
                                   : arguments_add_requested(arguments, name, value, error);
}

static Arguments *read_call(Session *session, Slice words, uint64_t *input_bytes, GError **error)
{
    const char *name = take_word(&words);
    const Command *command = command_find(catalog_commands, name);
    if (!command || command->access == ACCESS_NONE) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "the running monitor has no command %s",
                    name);
        return NULL;
    }
    *input_bytes = g_ascii_strtoull(take_word(&words), NULL, DECIMAL);
    for (int i = 0; i < CALL_STARTUP_OPTIONS; i++)
        note_if_ineffective(session, take_word(&words));
    g_autoptr(Arguments) arguments = arguments_new(command);
    while (words.length) {
        const char *parameter = take_word(&words);
        const char *value = take_word(&words);
        if (!take_argument(session, arguments, parameter, value, error))
            return NULL;
    }
    return arguments_check(arguments, true, error) ? g_steal_pointer(&arguments) : NULL;
}

void session_serve(Monitor *monitor, Scheduler *scheduler, int connection,
                   const atomic_bool *cancelled)
{
    g_auto(Buffer) request = {0};
    FrameKind kind = FRAME_END;
    if (!wire_receive(connection, &kind, &request, NULL) || kind != FRAME_CALL)
        return;

    Session session = {
        .monitor = monitor, .connection = connection, .sending = PTHREAD_MUTEX_INITIALIZER};
    ReplayInputs inputs = {.next = fetch_input, .context = &session};
    g_autoptr(GError) error = NULL;
    g_autoptr(Arguments) arguments =
        read_call(&session, text_of(&request), &inputs.total_bytes, &error);
    Call call = {
        .arguments = arguments, .monitor = monitor, .inputs = &inputs, .cancelled = cancelled};
    if (arguments) {
        call.deadline = query_request_deadline(&call);
        scheduler_run(scheduler, &call, command_style(arguments), (Output){send_output, &session},
                      &error);
        g_clear_pointer(&call.rows, rows_free);
    }
    g_auto(Buffer) end = {0};
    frame_describe_end(&call, error, &end);
    send_frame(&session, FRAME_END, text_of(&end));
}
