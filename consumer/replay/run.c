#include "consumer/replay/run.h"

#include "base/error.h"
#include "consumer/archive/preflight.h"
#include "consumer/archive/reader.h"
#include "consumer/archive/unpack.h"

enum {
    REPORT_EVERY_MS = 200
};

void run_note(const Run *run, const char *format, ...)
{
    if (!run->observer || !run->observer->note)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run->observer->note(run->observer->context, text);
}

static ReplayProgress measure(Run *run, int64_t now)
{
    ReplayProgress progress = {
        .bytes = run->finished_bytes + run->file.consumed,
        .total_bytes = run->source->total_bytes,
        .records = run->count ? run->count(run) : 0,
        .seconds_left = -1,
    };
    double seconds = (double)(now - run->started) / G_TIME_SPAN_SECOND;
    progress.bytes_per_second =
        (double)(progress.bytes - MIN(run->resumed_bytes, progress.bytes)) / seconds;
    if (progress.total_bytes >= progress.bytes && progress.bytes_per_second > 0)
        progress.seconds_left =
            (double)(progress.total_bytes - progress.bytes) / progress.bytes_per_second;
    return progress;
}

bool run_tick(Run *run, GError **error)
{
    int64_t now = g_get_monotonic_time();
    if (!run->observer || !run->observer->progress ||
        now - run->reported < REPORT_EVERY_MS * G_TIME_SPAN_MILLISECOND)
        return true;
    run->reported = now;
    ReplayProgress progress = measure(run, now);
    if (run->observer->progress(run->observer->context, &progress))
        return true;
    g_set_error_literal(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "the replay was stopped");
    return false;
}

static bool heartbeat(void *context, GError **error)
{
    return run_tick(context, error);
}

static bool take_chunk(void *context, Chunk *chunk, GError **error)
{
    Run *run = context;
    if (!run->tried && !preflight_check(run->input_format, chunk, error)) {
        chunk_free(chunk);
        return false;
    }
    run->tried = true;
    return run->take(run, chunk, error);
}

static bool read_file(void *context, Stream *stream, const char *name, GError **error)
{
    Run *run = context;
    ReaderConfig config = {
        .rules = input_format_rules(run->input_format),
        .from_pipe = file_stream_is_pipe(&run->file),
        .take = take_chunk,
        .context = run,
    };
    run->tried = false;
    run->found_file = true;
    if (!reader_read(&config, stream, name, error))
        return false;
    if (!run->tried)
        run_note(run, "%s is empty", name);
    return true;
}

bool run_read(Run *run, const ReplayInput *input, GError **error)
{
    file_stream_init(&run->file, input->descriptor);
    run->file.heartbeat = heartbeat;
    run->file.context = run;
    const char *name = strcmp(input->name, "-") == 0 ? "standard input" : input->name;
    run->found_file = false;
    bool done = unpack(&run->file.stream, name, read_file, run, error);
    if (done && !run->found_file)
        run_note(run, "%s has no files to replay", name);
    stream_clear(&run->file.stream);
    return done;
}

bool run_all(Run *run, GError **error)
{
    run->started = run->reported = g_get_monotonic_time();
    GError *failure = NULL;
    ReplayInput input = {0};
    while (!failure && run->source->next(run->source->context, &input, &failure)) {
        (run->read_input ? run->read_input : run_read)(run, &input, &failure);
        replay_input_clear(&input);
        run->finished_bytes += run->file.consumed;
        run->file.consumed = 0;
    }
    if (failure)
        g_propagate_error(error, failure);
    return failure == NULL;
}
