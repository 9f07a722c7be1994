/* `ingest`, for live stories that do not come through Kafka. The input is taken in parts, so that
 * the stories of a pipe are seen while it is still open. */
#include "api/command/input.h"
#include "api/commands/catalog.h"
#include "api/commands/load_summary.h"
#include "api/http/client.h"
#include "api/options/input.h"
#include "api/options/redis.h"
#include "api/options/storage.h"
#include "base/error.h"
#include "monitor/monitor.h"

typedef struct {
    Call *call;
    InputFormat *input_format;
    Writer *writer;
} LocalIngest;

/* With no monitor running, other commands see only what is on disk. */
static bool write_part(void *context, Slice part, const char *name, GError **error)
{
    const LocalIngest *local = context;
    return source_ingest_message(local->writer, local->input_format, part, name, error) &&
           (monitor_is_running(local->call->monitor) || writer_wait_durable(local->writer, error));
}

static bool ingest_here(Call *call, InputFormat *input_format, GError **error)
{
    Corpus corpus = input_format_corpus(input_format);
    if (!monitor_set_corpus(call->monitor, corpus, error))
        return false;
    g_autoptr(Writer) writer = monitor_writer(call->monitor);
    LocalIngest local = {call, input_format, writer};
    bool done = input_read_parts(call, corpus, (InputPartTaker){write_part, &local}, error);
    done &= writer_wait_durable(writer, done ? error : NULL);
    WindowCounts summary = writer_counts(writer);
    /* A running monitor's sinks follow by themselves, and a feed should not wait for them. */
    if (!monitor_is_running(call->monitor) && (done || summary.read))
        call_publish(call);
    return load_summary_write(call, done, &summary, error);
}

typedef struct {
    Call *call;
    Buffer row; /* the monitor's answer to the latest part */
    WindowCounts summary;
} RemoteIngest;

static bool take_answer(void *context, OutputChannel channel, Slice bytes)
{
    RemoteIngest *remote = context;
    if (channel == CHANNEL_RESULT)
        buffer_append(&remote->row, bytes.data, bytes.length);
    else if (channel == CHANNEL_NOTE)
        rows_note(remote->call->rows, "%.*s", (int)bytes.length, bytes.data);
    return true;
}

static bool post_part(void *context, Slice part, G_GNUC_UNUSED const char *name, GError **error)
{
    RemoteIngest *remote = context;
    g_auto(CallOutcome) outcome = {0};
    remote->row.length = 0;
    if (!http_post_for_json(remote->call->arguments, part, (Output){take_answer, remote}, &outcome,
                            error))
        return false;
    if (outcome.message)
        return FAIL(error, outcome.status == EXIT_USAGE ? ERROR_USAGE : ERROR_FAILED, "%s",
                    outcome.message);
    json_auto_t *row = json_loadb(remote->row.data, remote->row.length, 0, NULL);
    load_summary_add(&remote->summary, row);
    return true;
}

static bool ingest_remotely(Call *call, Corpus corpus, GError **error)
{
    RemoteIngest remote = {.call = call};
    bool done = input_read_parts(call, corpus, (InputPartTaker){post_part, &remote}, error);
    buffer_clear(&remote.row);
    return load_summary_write(call, done, &remote.summary, error);
}

static bool is_remote(const Arguments *arguments)
{
    return arguments_given(arguments, "server");
}

static bool ingest(Call *call, GError **error)
{
    InputOptions options = input_options_from(call->arguments);
    g_autoptr(InputFormat) input_format = input_format_new(&options, error);
    if (!input_format)
        return false;
    return call->monitor ? ingest_here(call, input_format, error)
                         : ingest_remotely(call, input_format_corpus(input_format), error);
}

static const Parameter ingest_parameters[] = {
    {PARAMETER("file", PATH, "FILE", "By default, standard input"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_LOCAL},
    {0},
};

const Command ingest_command = {
    .name = "ingest",
    .summary = "Take in live stories without Kafka",
    .description =
        "The input is one object, an array, JSON Lines or a feed, of up to 64 MiB. A pipe may go "
        "on "
        "for ever: each line is taken in as it comes. The answer comes once the stories are on "
        "disk. Unlike those of a replay, they can raise alerts.",
    .groups =
        PARAMETER_GROUPS(ingest_parameters, input_parameters, store_parameters, redis_parameters),
    .columns = load_summary_columns,
    .examples = EXAMPLES({"ingest latest.json --server http://127.0.0.1:8420",
                          "Send what a crawler has just found"}),
    .access = ACCESS_CREATE,
    .flags = COMMAND_INPUT,
    .is_local = is_remote,
    .handler = ingest,
};
