#include "api/socket/client.h"

#include "api/options/monitor.h"
#include "api/options/webhooks.h"
#include "api/socket/wire.h"
#include "base/error.h"
#include "sink/render/paint.h"

#include <errno.h>
#include <unistd.h>

bool socket_connect(const char *directory, int *connection, GError **error)
{
    *connection = wire_connect(directory);
    int cause = errno;
    if (*connection >= 0 || cause == ENOENT || cause == ENOTDIR || cause == ECONNREFUSED)
        return true;
    return FAIL(error, ERROR_FAILED, "cannot reach the monitor at %s/" SOCKET_NAME ": %s%s",
                directory, g_strerror(cause),
                cause == EACCES ? "; run this as its user, or give --server" : "");
}

static void append_word(Buffer *request, const char *word)
{
    buffer_append(request, word, strlen(word) + 1);
}

static void append_argument(const Parameter *parameter, const char *value, void *request)
{
    /* The monitor has another working directory. */
    g_autofree char *absolute =
        parameter->type == PARAMETER_PATH ? g_canonicalize_filename(value, NULL) : NULL;
    append_word(request, parameter->name);
    append_word(request, absolute ? absolute : value);
}

static void append_monitor_option(const Parameter *parameter, const char *value, void *request)
{
    buffer_append(request, "--", strlen("--"));
    append_argument(parameter, value, request);
}

static void append_if_from_settings(Buffer *request, const Arguments *arguments, const char *name)
{
    bool from_settings = arguments_in_effect(arguments, name) && !arguments_typed(arguments, name);
    append_word(request, from_settings ? name : "");
}

static bool send_call(int connection, const Arguments *arguments, const ReplayInputs *inputs)
{
    g_auto(Buffer) request = {0};
    g_autofree char *bytes =
        g_strdup_printf("%" G_GUINT64_FORMAT, inputs ? inputs->total_bytes : 0);
    append_word(&request, arguments_command(arguments)->name);
    append_word(&request, bytes);
    append_if_from_settings(&request, arguments, "redis");
    append_if_from_settings(&request, arguments, "lexicon");
    monitor_options_visit(arguments, append_monitor_option, &request);
    webhook_options_visit(arguments, append_argument, &request);
    arguments_visit_request(arguments, append_argument, &request);
    return wire_send(connection, FRAME_CALL, text_of(&request), -1);
}

static bool send_input(int connection, const ReplayInputs *inputs)
{
    ReplayInput input = {.descriptor = -1};
    g_autoptr(GError) cause = NULL;
    if (!inputs || !inputs->next(inputs->context, &input, &cause))
        return wire_send(connection, FRAME_NO_INPUT, slice_of(cause ? cause->message : ""), -1);
    bool sent = wire_send(connection, FRAME_INPUT, slice_of(input.name), input.descriptor);
    replay_input_clear(&input);
    return sent;
}

bool socket_call(int connection, const Arguments *arguments, const ReplayInputs *inputs,
                 Output output, CallOutcome *outcome, GError **error)
{
    g_auto(Buffer) payload = {0};
    FrameKind kind = FRAME_END;
    bool connected = send_call(connection, arguments, inputs);
    while (connected && !outcome->known && wire_receive(connection, &kind, &payload, NULL)) {
        if (kind == FRAME_WANT_INPUT)
            connected = send_input(connection, inputs);
        else if (!frame_deliver(kind, text_of(&payload), output, outcome))
            return FAIL(error, ERROR_UNAVAILABLE, "the reader of the result has left");
    }
    return outcome->known ||
           FAIL(error, ERROR_UNAVAILABLE,
                "the monitor hung up before the command was done, so its result is incomplete");
}
