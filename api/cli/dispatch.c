#include "api/cli/dispatch.h"

#include "api/http/client.h"
#include "api/options/monitor.h"
#include "api/socket/client.h"
#include "base/error.h"
#include "index/store/disk.h"
#include "monitor/monitor.h"
#include "sink/log.h"

#include <unistd.h>

enum {
    LOCK_POLL_MICROSECONDS = 50000,
    POLLS_BEFORE_NOTE = 20,
};

static void set_outcome(const Call *call, const GError *error, CallOutcome *outcome)
{
    outcome->known = true;
    outcome->status = call_status(call, error);
    outcome->message = error ? call_describe_failure(call, error) : NULL;
}

/* Returns false without an error if another process is writing the directory. */
static bool run_directly(Call *call, GError **error)
{
    MonitorConfig config;
    if (!monitor_config_from(call->arguments, &config, error))
        return false;
    call->monitor = monitor_new(&config, error);
    if (!call->monitor)
        return false;
    /* A query maps each file once and the process then exits, so unmapping would only cost time. */
    if (arguments_command(call->arguments)->access == ACCESS_READ)
        disk_stop_unmapping();
    bool done = call_run(call, error);
    if (!done && monitor_was_locked(call->monitor))
        g_clear_error(error);
    g_autoptr(GError) closing = NULL;
    if (monitor_close(g_steal_pointer(&call->monitor), true, &closing))
        return done;
    if (done)
        g_propagate_error(error, g_steal_pointer(&closing));
    else if (*error && !strstr((*error)->message, closing->message))
        log_say(closing->message);
    return false;
}

/* Retries while the directory's lock is held by another command, or by a monitor that is still
 * starting and has no socket yet. */
static bool run_on_directory(Call *call, Terminal *terminal, CallOutcome *outcome, GError **error)
{
    const char *directory = arguments_text(call->arguments, "data");
    for (unsigned polls = 0;; polls++) {
        int connection = -1;
        if (!socket_connect(directory, &connection, error))
            return false;
        if (connection >= 0) {
            terminal->interruptible = false;
            bool answered = socket_call(connection, call->arguments, call->inputs,
                                        terminal_output(terminal), outcome, error);
            close(connection);
            return answered;
        }
        bool done = run_directly(call, error);
        if (done || *error)
            return done;
        if (polls == POLLS_BEFORE_NOTE)
            rows_note(call->rows, "waiting for the other process that is writing %s", directory);
        g_usleep(LOCK_POLL_MICROSECONDS);
    }
}

static bool route(Call *call, Terminal *terminal, CallOutcome *outcome, GError **error)
{
    const Command *command = arguments_command(call->arguments);
    if (command->access == ACCESS_NONE || (command->is_local && command->is_local(call->arguments)))
        return call_run(call, error);
    if (!arguments_given(call->arguments, "server"))
        return run_on_directory(call, terminal, outcome, error);
    if (command->flags & COMMAND_PRIVATE)
        return FAIL(error, ERROR_USAGE,
                    "%s is not offered over HTTP: run it on the monitor's machine, with --data%s",
                    command->name,
                    command->flags & COMMAND_INPUT ? ", or use 'tidings ingest'" : "");
    return http_call(call->arguments, call->inputs, terminal_output(terminal), outcome, error);
}

static ReplayFiles *open_inputs(const Arguments *arguments, GError **error)
{
    static const char *const standard_input[] = {"-", NULL};
    bool named = arguments_given(arguments, "file");
    return replay_files_new(named ? arguments_list(arguments, "file") : standard_input, error);
}

void dispatch(const Arguments *arguments, Terminal *terminal, CallOutcome *outcome)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Rows) rows = rows_new(command_style(arguments), terminal_output(terminal));
    Call call = {.arguments = arguments, .rows = rows};
    bool reads = arguments_command(arguments)->flags & COMMAND_INPUT;
    g_autoptr(ReplayFiles) files = reads ? open_inputs(arguments, &error) : NULL;
    ReplayInputs inputs = {0};
    if (files) {
        inputs = replay_files_inputs(files);
        call.inputs = &inputs;
        terminal_allow_interrupts(terminal);
    }
    if (!error)
        route(&call, terminal, outcome, &error);
    if (!outcome->known)
        set_outcome(&call, error, outcome);
}
