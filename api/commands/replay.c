/* `replay`, which loads archives. */
#include "consumer/replay/replay.h"
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/load_summary.h"
#include "api/commands/progress.h"
#include "api/options/input.h"
#include "api/options/redis.h"
#include "api/options/storage.h"
#include "api/options/watches.h"
#include "base/error.h"
#include "consumer/kafka/producer.h"
#include "monitor/monitor.h"
#include "sink/render/paint.h"

static const RowColumn preview_columns[] = {
    {"file", CELL_TEXT, NULL},     {"fields", CELL_OBJECT, NULL},
    {"time", CELL_TIME, NULL},     {"source", CELL_TEXT, NULL},
    {"url", CELL_TEXT, NULL},      {"title", CELL_TEXT, NULL},
    {"body", CELL_TEXT, NULL},     {"tags", CELL_OBJECT, NULL},
    {"rejected", CELL_TEXT, NULL}, {0},
};

static InputFormat *open_input_format(const Call *call, GError **error)
{
    InputOptions options = input_options_from(call->arguments);
    return input_format_new(&options, error);
}

static bool set_corpus(const Call *call, const InputFormat *input_format, GError **error)
{
    return monitor_set_corpus(call->monitor, input_format_corpus(input_format), error);
}

static Snapshot *take_snapshot(void *monitor, GError **error)
{
    return monitor_snapshot(monitor, error);
}

static bool replay_into_monitor(Call *call, InputFormat *input_format, GError **error)
{
    g_autoptr(GPtrArray) watches = watches_from(call->arguments, error);
    if (!watches || !set_corpus(call, input_format, error) ||
        !monitor_add_watches(call->monitor, watches, error))
        return false;
    ReplayObserver observer = progress_observer(call);
    g_autoptr(Writer) writer = monitor_writer(call->monitor);
    ReplayDestination destination = {writer, monitor_directory(call->monitor), take_snapshot,
                                     call->monitor};
    bool done = replay_to_writer(&destination, input_format, call->inputs, &observer, error);
    WindowCounts summary = writer_counts(writer);
    if (done || summary.read)
        call_publish(call);
    return load_summary_write(call, done, &summary, error);
}

static bool send_to_kafka(void *producer, Slice key, Slice value, GError **error)
{
    return kafka_producer_send(producer, key, value, error);
}

static bool replay_to_kafka(Call *call, InputFormat *input_format, GError **error)
{
    const char *speed = arguments_text(call->arguments, "speed");
    ReplayTarget target = {.send = send_to_kafka};
    if (speed && !replay_parse_speed(speed, &target.speed, error))
        return blame_option("speed", error);
    KafkaSettings settings = broker_settings_from(call->arguments);
    g_autoptr(KafkaProducer) producer =
        kafka_producer_new(&settings, arguments_text(call->arguments, "topic"), error);
    if (!producer)
        return false;
    target.context = producer;
    ReplayObserver observer = progress_observer(call);
    WindowCounts summary;
    bool sent = replay_to_target(&target, input_format, call->inputs, &observer, &summary, error);
    bool flushed = kafka_producer_flush(producer, sent ? error : NULL);
    return load_summary_write(call, sent && flushed, &summary, error);
}

/* Errors in writing a row are ignored here, because rows_flush reports them at the end. */
static void show_preview(void *context, json_t *record)
{
    enum {
        SHOWN_CHARACTERS = 200
    };
    Call *call = context;
    call->rejected |= json_is_string(json_object_get(record, "rejected"));
    if (rows_style(call->rows).format != FORMAT_TABLE) {
        rows_from_object(call->rows, preview_columns, record, NULL);
        return;
    }
    json_t *shortened = json_copy(record);
    const char *body = json_string_value(json_object_get(record, "body"));
    if (body && g_utf8_strlen(body, -1) > SHOWN_CHARACTERS)
        json_object_set_new(
            shortened, "body",
            json_sprintf("%.*s…", (int)(g_utf8_offset_to_pointer(body, SHOWN_CHARACTERS) - body),
                         body));
    rows_summary(call->rows, preview_columns, shortened, NULL);
    rows_write(call->rows, slice_of("\n"), NULL);
}

static bool preview(Call *call, InputFormat *input_format, GError **error)
{
    ReplayObserver observer = progress_observer(call);
    observer.progress = NULL;
    if (rows_style(call->rows).format != FORMAT_TABLE)
        rows_add_columns(call->rows, preview_columns);
    size_t limit = (size_t)arguments_integer(call->arguments, "limit");
    bool done =
        replay_preview(input_format, call->inputs, &observer, limit, show_preview, call, error);
    return rows_flush(call->rows, done ? error : NULL) && done;
}

static bool needs_no_monitor(const Arguments *arguments)
{
    return arguments_flag(arguments, "dry-run") || arguments_flag(arguments, "to-kafka");
}

static bool replay(Call *call, GError **error)
{
    g_autoptr(InputFormat) input_format = open_input_format(call, error);
    if (!input_format)
        return false;
    if (arguments_flag(call->arguments, "dry-run"))
        return preview(call, input_format, error);
    if (arguments_flag(call->arguments, "to-kafka"))
        return arguments_given(call->arguments, "topic")
                   ? replay_to_kafka(call, input_format, error)
                   : FAIL(error, ERROR_USAGE, "--to-kafka needs --brokers and --topic");
    return replay_into_monitor(call, input_format, error);
}

#define ACTION (PARAMETER_LOCAL | PARAMETER_EXPLICIT)

static const Parameter replay_parameters[] = {
    {PARAMETER("file", PATH, "FILE", "Files, folders of them, or - for standard input"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED | PARAMETER_REPEATED | PARAMETER_LOCAL},
    {PARAMETER("dry-run", FLAG, NULL,
               "Show how the first records are understood, and store nothing"),
     .flags = ACTION},
    {PARAMETER("limit", INTEGER, "N", "With --dry-run: how many records of each file"),
     .flags = PARAMETER_EXPLICIT, .fallback = "3", .minimum = 1},
    {PARAMETER("to-kafka", FLAG, NULL, "Send the records to --topic instead, keyed by identity"),
     .flags = ACTION},
    {PARAMETER("topic", TEXT, "TOPIC", "With --to-kafka: the topic"), .flags = PARAMETER_LOCAL,
     .letter = 't'},
    {PARAMETER("speed", TEXT, "FACTOR",
               "With --to-kafka: keep to the stories' own times; 60x is an hour a minute"),
     .flags = PARAMETER_EXPLICIT},
    {0},
};

const Command replay_command = {
    .name = "replay",
    .summary = "Backfill from archives, into a stopped or a running monitor",
    .description =
        "It reads JSON Lines, JSON, CSV and TSV, plain or compressed. Running it again after an "
        "interruption resumes, and no story counts twice. A running monitor uses its own "
        "--threads and --memory, and refuses a --lexicon or --redis that is not its own.",
    .groups = PARAMETER_GROUPS(replay_parameters, input_parameters, watch_parameters,
                               store_parameters, redis_parameters, broker_parameters),
    .columns = load_summary_columns,
    .examples =
        EXAMPLES({"replay archive/ extra.jsonl.gz", "A folder and a file"},
                 {"replay news.csv --field time=published --input-tz Europe/Berlin --dry-run",
                  "See how a table would be read"},
                 {"replay day.jsonl --to-kafka -b localhost:9092 -t news --speed 60x",
                  "Feed a topic, an hour a minute"}),
    .access = ACCESS_CREATE,
    .flags = COMMAND_PRIVATE | COMMAND_INPUT,
    .is_local = needs_no_monitor,
    .handler = replay,
};
