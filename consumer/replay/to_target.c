/* Replay to a target such as a topic, one record at a time, and perhaps at the stories' pace. */
#include "base/error.h"
#include "consumer/record/message_key.h"
#include "consumer/replay/first_rejects.h"

#include <math.h>

enum {
    LONGEST_SLEEP_MS = 100
};

typedef struct {
    ReplayDriver driver;
    const ReplayTarget *target;
    WindowCounts *summary;
    FirstRejects *rejects;
    const Chunk *chunk;
    uint64_t line;
    GError *failure;
    int64_t first_time; /* of the first record */
    int64_t first_sent; /* on the monotonic clock; 0 until a record is sent */
} TargetReplay;

bool replay_parse_speed(const char *text, double *speed, GError **error)
{
    char *end = NULL;
    *speed = g_ascii_strtod(text, &end);
    if (isfinite(*speed) && *speed > 0 && (!*end || g_ascii_strcasecmp(end, "x") == 0))
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "--speed takes a factor above zero, such as 60x, not \"%s\"", text);
    return false;
}

/* A story that is earlier than the one before it is sent at once. */
static bool wait_until_due(TargetReplay *replay, int64_t time)
{
    if (!replay->first_sent) {
        replay->first_sent = g_get_monotonic_time();
        replay->first_time = time;
    }
    double due =
        (double)(time - replay->first_time) * G_TIME_SPAN_MILLISECOND / replay->target->speed;
    for (;;) {
        double left = due - (double)(g_get_monotonic_time() - replay->first_sent);
        if (left <= 0)
            return true;
        g_usleep((gulong)MIN(left, LONGEST_SLEEP_MS * G_TIME_SPAN_MILLISECOND));
        if (!replay_driver_tick(&replay->driver, &replay->failure))
            return false;
    }
}

static void count_reject(void *context, G_GNUC_UNUSED Slice raw, const char *kind,
                         const char *reason)
{
    TargetReplay *replay = context;
    if (replay->failure)
        return;
    replay->summary->read++;
    replay->summary->rejected++;
    first_rejects_add(replay->rejects, kind, replay->chunk, replay->line, reason);
    first_rejects_report(replay->rejects, &replay->driver);
}

static void send_record(void *context, const Record *record, Slice raw)
{
    TargetReplay *replay = context;
    const ReplayTarget *target = replay->target;
    if (replay->failure || (target->speed > 0 && !wait_until_due(replay, record->time)))
        return;
    MessageKey key = message_key_of(record);
    if (target->send(target->context, slice_of(key.text), raw, &replay->failure)) {
        replay->summary->read++;
        replay->summary->added++;
    } else if (g_error_matches(replay->failure, TIDINGS_ERROR, ERROR_RECORD)) {
        g_autoptr(GError) refusal = g_steal_pointer(&replay->failure);
        count_reject(replay, raw, REJECT_SIZE, refusal->message);
    }
}

static bool take_chunk(ReplayDriver *driver, Chunk *chunk, GError **error)
{
    TargetReplay *replay = (TargetReplay *)driver;
    g_autoptr(Decoder) decoder = decoder_take(driver->input_format);
    replay->chunk = chunk;
    chunk_decode(chunk, decoder, &(RecordSink){send_record, count_reject, replay}, &replay->line);
    chunk_free(chunk);
    if (!replay->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&replay->failure));
    return false;
}

static uint64_t count_records(ReplayDriver *driver)
{
    return ((TargetReplay *)driver)->summary->read;
}

bool replay_to_target(const ReplayTarget *target, InputFormat *input_format,
                      const ReplayInputs *inputs, const ReplayObserver *observer,
                      WindowCounts *summary, GError **error)
{
    *summary = (WindowCounts){0};
    g_autoptr(FirstRejects) rejects = first_rejects_new();
    TargetReplay replay = {
        .driver = {.input_format = input_format,
                   .inputs = inputs,
                   .observer = observer,
                   .take = take_chunk,
                   .count = count_records},
        .target = target,
        .summary = summary,
        .rejects = rejects,
    };
    return replay_driver_run(&replay.driver, error);
}
