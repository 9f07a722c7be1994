/* The frames on the Unix socket. Each input is read by a monitor as a call, and by the command line
 * as a reply. No real command runs, because its arguments may name any file. */
#include "api/commands/catalog.h"
#include "api/socket/client.h"
#include "api/socket/session.h"
#include "api/socket/wire.h"
#include "monitor/monitor.h"
#include "tests/fuzz/calls.h"
#include "tests/fuzz/fuzzing.h"

#include <unistd.h>

static Monitor *monitor;
static Scheduler *scheduler;

/* The linker puts this in the place of call_run. It uses all that a handler gets from the peer. */
bool __wrap_call_run(Call *call, GError **error);
bool __wrap_call_run(Call *call, GError **error)
{
    calls_read_arguments(call->arguments);
    if (!(arguments_command(call->arguments)->flags & COMMAND_INPUT))
        return true;
    ReplayInput input = {.descriptor = -1};
    while (call->inputs->next(call->inputs->context, &input, error))
        replay_input_clear(&input);
    return !*error;
}

static bool check_output(G_GNUC_UNUSED void *context, OutputChannel channel, Slice bytes)
{
    g_assert(channel <= CHANNEL_PROGRESS);
    g_free(g_memdup2(bytes.data, bytes.length));
    return true;
}

static void append_available(int connection, Buffer *bytes)
{
    char block[BUFSIZ];
    for (ssize_t count; (count = read(connection, block, sizeof block)) > 0;)
        buffer_append(bytes, block, (size_t)count);
}

/* Plays the command line against a monitor that sends `reply`. Appends what it sends to `call`. */
static void play_client(const Arguments *arguments, Slice reply, Buffer *call)
{
    int peer = -1;
    int connection = fuzz_connection(reply, &peer);
    g_auto(CallOutcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    bool ended =
        socket_call(connection, arguments, NULL, (Output){check_output, NULL}, &outcome, &error);
    g_assert(ended == !error && ended == outcome.known);
    append_available(peer, call);
    close(connection);
    close(peer);
}

/* Plays the monitor against a command line that sends `call`. Appends what it sends to `reply`. */
static void play_monitor(Slice call, Buffer *reply)
{
    int peer = -1;
    int connection = fuzz_connection(call, &peer);
    session_serve(monitor, scheduler, connection, NULL);
    append_available(peer, reply);
    close(connection);
    close(peer);
}

static void append_frame(Buffer *frames, FrameKind kind, const char *payload)
{
    frame_write_header(kind, strlen(payload), buffer_extend(frames, FRAME_HEADER_BYTES));
    buffer_append(frames, payload, strlen(payload));
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    MonitorConfig config = {.storage.directory = fuzz_directory(),
                            .sensitivity = SENSITIVITY_NORMAL};
    monitor = monitor_new(&config, NULL);
    g_assert(monitor);
    scheduler = scheduler_new(0);
    g_auto(Buffer) unfinished = {0};
    append_frame(&unfinished, FRAME_RESULT, "{\"hits\": 1}\n");
    append_frame(&unfinished, FRAME_NOTE, "a note");
    append_frame(&unfinished, FRAME_WANT_INPUT, "");
    fuzz_add_seed(*arguments, fuzz_contents(&unfinished));

    for (const Command *const *command = catalog_commands; *command; command++) {
        g_autoptr(Arguments) sample = calls_sample_arguments(*command);
        g_auto(Buffer) call = {0};
        g_auto(Buffer) reply = {0};
        play_client(sample, fuzz_contents(&unfinished), &call);
        play_monitor(fuzz_contents(&call), &reply);
        fuzz_add_seed(*arguments, fuzz_contents(&call));
        fuzz_add_seed(*arguments, fuzz_contents(&reply));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arguments) arguments = arguments_new(&count_command);
    g_auto(Buffer) sent = {0};
    play_client(arguments, fuzz_input(data, size), &sent);
    play_monitor(fuzz_input(data, size), &sent);
    return 0;
}
