/* Replay into a window, with resuming.
 *
 * Each batch of a stored file carries a position: how much text has been read, and a hash of that
 * text and of the options. To resume, the file is cut into the same chunks again and they are only
 * hashed, which works for every format and packing. If the hash differs, it starts over. Positions
 * go once the replay is done, so that a finished file is read in full the next time. */
#include "base/error.h"
#include "consumer/intake.h"
#include "consumer/replay/first_rejects.h"
#include "window/month_sorter.h"

#include <unistd.h>
#include <xxhash.h>

enum {
    SUBMIT_WAIT_MS = 100,
    /* A smaller file is forgotten as soon as it is done: reading it again takes a moment, and a
     * folder of them would swell the manifest. */
    REMEMBERED_BYTES = 32 << 20,
};

typedef struct {
    uint64_t bytes;
    uint64_t hash;
} Position;

typedef struct {
    Run run;
    MonthSorter *sorter;
    WindowTally *tally;
    FirstRejects *rejects;
    bool piped;       /* an input could not be read again */
    json_t *saved;    /* positions, as they were at the start */
    json_t *finished; /* null for each position to remove at the end */

    /* Of the input in hand. */
    char *key; /* NULL for a pipe */
    Position reached;
    Position resume_at; /* zero once there is nothing to pass over */
    bool differs;
    bool has_position;
} WindowReplay;

typedef struct {
    Chunk *chunk;
    InputFormat *input_format;
    FirstRejects *rejects;
} Job;

static void job_decode(void *data, WindowOutput *output)
{
    const Job *job = data;
    first_rejects_decode(job->rejects, job->chunk, job->input_format, (Intake){.output = output});
}

static void job_free(void *data)
{
    Job *job = data;
    chunk_free(job->chunk);
    input_format_unref(job->input_format);
    first_rejects_unref(job->rejects);
    g_free(job);
}

/* Owns the batch's data and positions, also if it fails. */
static bool submit(WindowReplay *replay, const WindowBatch *batch, GError **error)
{
    WindowAnswer answer = WINDOW_BUSY;
    do {
        answer = month_sorter_submit(replay->sorter, batch, SUBMIT_WAIT_MS, error);
        first_rejects_report(replay->rejects, &replay->run);
    } while (answer == WINDOW_BUSY && run_tick(&replay->run, error));
    if (answer == WINDOW_ACCEPTED)
        return true;
    if (batch->release)
        batch->release(batch->data);
    json_decref(batch->positions);
    return false;
}

static json_t *position_to_json(const char *key, Position position)
{
    return json_pack("{s:{s:I,s:I}}", key, "bytes", (json_int_t)position.bytes, "hash",
                     (json_int_t)position.hash);
}

static Position position_from_json(const json_t *value)
{
    return (Position){(uint64_t)json_integer_value(json_object_get(value, "bytes")),
                      (uint64_t)json_integer_value(json_object_get(value, "hash"))};
}

static void advance(Position *position, const Chunk *chunk)
{
    position->bytes += chunk->text.length;
    position->hash += XXH3_64bits(chunk->header.data, chunk->header.length);
    position->hash = XXH3_64bits_withSeed(chunk->text.data, chunk->text.length, position->hash);
}

/* Fails once it is clear that the file is not the one that was being read. */
static bool pass_over(WindowReplay *replay, const Chunk *chunk, GError **error)
{
    replay->run.resumed_bytes = replay->run.finished_bytes + replay->run.file.consumed;
    if (replay->reached.bytes < replay->resume_at.bytes)
        return true;
    replay->differs = replay->reached.bytes > replay->resume_at.bytes ||
                      replay->reached.hash != replay->resume_at.hash;
    if (replay->differs) {
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, "it has changed");
        return false;
    }
    run_note(&replay->run,
             "%s: resuming after %" G_GUINT64_FORMAT " bytes that an unfinished replay took in",
             chunk->name, replay->reached.bytes);
    replay->resume_at = (Position){0};
    return true;
}

static bool take_chunk(Run *run, Chunk *chunk, GError **error)
{
    WindowReplay *replay = (WindowReplay *)run;
    bool first = replay->reached.bytes == 0;
    if (replay->key)
        advance(&replay->reached, chunk);
    if (replay->resume_at.bytes) {
        g_autoptr(Chunk) passed = chunk;
        return pass_over(replay, passed, error);
    }
    Job *job = g_new(Job, 1);
    *job = (Job){chunk, input_format_ref(run->input_format), first_rejects_ref(replay->rejects)};
    replay->has_position |= !first;
    WindowBatch batch = {
        .data = job,
        .bytes = chunk->text.length + chunk->spans.length + chunk->header.length + sizeof *chunk,
        .decode = job_decode,
        .release = job_free,
        .positions = first ? NULL : position_to_json(replay->key, replay->reached),
        .tally = replay->tally,
        .live = chunk->live,
    };
    return submit(replay, &batch, error);
}

static bool read_from(WindowReplay *replay, const ReplayInput *input, Position resume_at,
                      GError **error)
{
    replay->reached = (Position){.hash = input_format_rules(replay->run.input_format)->fingerprint};
    replay->resume_at = resume_at;
    replay->differs = false;
    return run_read(&replay->run, input, error);
}

static bool read_stored(WindowReplay *replay, const ReplayInput *input, off_t start, GError **error)
{
    Position saved = position_from_json(json_object_get(replay->saved, replay->key));
    replay->has_position = saved.bytes > 0;
    g_autoptr(GError) failure = NULL;
    bool done = read_from(replay, input, saved, &failure);
    if (replay->differs || (done && replay->resume_at.bytes)) {
        run_note(&replay->run,
                 "%s: it or the options have changed since an unfinished replay; starting over",
                 input->name);
        replay->run.resumed_bytes = 0;
        lseek(input->descriptor, start, SEEK_SET);
        return read_from(replay, input, (Position){0}, error);
    }
    if (!done)
        g_propagate_error(error, g_steal_pointer(&failure));
    return done;
}

static bool read_input(Run *run, const ReplayInput *input, GError **error)
{
    WindowReplay *replay = (WindowReplay *)run;
    off_t start = lseek(input->descriptor, 0, SEEK_CUR);
    g_clear_pointer(&replay->key, g_free);
    if (start < 0 || isatty(input->descriptor)) {
        replay->piped = true;
        return read_from(replay, input, (Position){0}, error);
    }
    g_autofree char *name = g_utf8_make_valid(input->name, -1);
    replay->key = g_strconcat(POSITION_ARCHIVE_PREFIX, name, NULL);
    if (!read_stored(replay, input, start, error))
        return false;
    if (!replay->has_position)
        return true;
    if (replay->reached.bytes >= REMEMBERED_BYTES) {
        json_object_set_new(replay->finished, replay->key, json_null());
        return true;
    }
    return submit(replay, &(WindowBatch){.positions = json_pack("{s:n}", replay->key)}, error);
}

static uint64_t count_records(Run *run)
{
    return window_tally_read(((WindowReplay *)run)->tally).read;
}

static bool forget_positions(WindowReplay *replay, GError **error)
{
    return json_object_size(replay->finished) == 0 ||
           submit(replay, &(WindowBatch){.positions = json_deep_copy(replay->finished)}, error);
}

/* A replay of files that is told to stop need not wait for this: the next one resumes before what
 * the month sorter held. */
static bool drain(WindowReplay *replay, GError **error)
{
    WindowAnswer answer = WINDOW_BUSY;
    while (answer == WINDOW_BUSY) {
        answer = month_sorter_drain(replay->sorter, SUBMIT_WAIT_MS, error);
        if (answer == WINDOW_BUSY && !run_tick(&replay->run, replay->piped ? NULL : error) &&
            !replay->piped)
            return false;
    }
    return answer == WINDOW_ACCEPTED;
}

bool replay_into_window(Window *window, InputFormat *input_format, const ReplaySource *source,
                        const ReplayObserver *observer, WindowCounts *summary, GError **error)
{
    *summary = (WindowCounts){0};
    if (!intake_claim(window, input_format, error))
        return false;
    g_autoptr(WindowTally) tally = window_tally_new();
    g_autoptr(FirstRejects) rejects = first_rejects_new();
    g_autoptr(MonthSorter) sorter = month_sorter_new(window);
    WindowReplay replay = {
        .run = {.input_format = input_format,
                .source = source,
                .observer = observer,
                .read_input = read_input,
                .take = take_chunk,
                .count = count_records},
        .sorter = sorter,
        .tally = tally,
        .rejects = rejects,
        .saved = store_visible_positions(window_store(window)),
        .finished = json_object(),
    };
    bool read = run_all(&replay.run, error) && forget_positions(&replay, error);
    /* What was read before a failure is kept too. */
    read &= drain(&replay, read ? error : NULL);
    bool durable = month_sorter_ticket(sorter) == 0 ||
                   window_wait_durable(window, month_sorter_ticket(sorter), WINDOW_FOREVER,
                                       read ? error : NULL);
    first_rejects_report(rejects, &replay.run);
    *summary = window_tally_read(tally);
    json_decref(replay.saved);
    json_decref(replay.finished);
    g_free(replay.key);
    return read && durable;
}
