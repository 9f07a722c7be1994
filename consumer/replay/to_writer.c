/* Replay into a window or a cluster, with resuming.
 *
 * Each batch of a stored file carries a position: how much text has been read, and a hash of that
 * text and of the options. To resume, the file is cut into the same chunks again and they are only
 * hashed, which works for every format and packing. If the hash differs, it starts over. Positions
 * are removed once the replay is done, so that a finished file is read in full the next time.
 *
 * A later record wins over an earlier one, so nothing is skipped after anything has been read
 * again. A file resumes only if all the inputs before it were skipped whole. */
#include "base/error.h"
#include "consumer/replay/first_rejects.h"
#include "consumer/replay/reload_check.h"
#include "consumer/source.h"

#include <unistd.h>
#include <xxhash.h>

enum {
    SUBMIT_WAIT_MS = 100,
    /* Every manifest holds the positions. So once there are this many, a finished file is
     * remembered only if it is large. */
    MOST_POSITIONS = 1000,
    LARGE_FILE_BYTES = 32 << 20,
};

typedef struct {
    uint64_t bytes;
    uint64_t hash;
} ArchivePosition;

typedef struct {
    ReplayDriver driver;
    Writer *writer;
    FirstRejects *rejects;
    ReloadCheck *reloads;
    bool submitted_any; /* a chunk has gone to the writer */
    char *resumed;      /* a note on what was skipped last, until it is shown */
    bool piped;         /* an input could not be read again */
    json_t *saved;      /* positions, as they were at the start */
    json_t *finished;   /* null for each position to remove at the end */

    /* The state of the input that is being read. */
    char *key; /* NULL for a pipe */
    ArchivePosition reached;
    ArchivePosition resume_at; /* zero once there is nothing more to skip */
    bool differs;              /* it is not the file that `resume_at` was saved for */
    bool has_position;         /* one is saved under `key`, or has been submitted */
} WriterReplay;

typedef struct {
    Chunk *chunk;
    InputFormat *input_format;
    FirstRejects *rejects;
} ChunkJob;

static void chunk_job_decode(void *data, const RecordOutput *output)
{
    const ChunkJob *job = data;
    first_rejects_decode(job->rejects, job->chunk, job->input_format, output);
}

static void chunk_job_free(void *data)
{
    ChunkJob *job = data;
    chunk_free(job->chunk);
    input_format_unref(job->input_format);
    first_rejects_unref(job->rejects);
    g_free(job);
}

/* Takes the batch's data and positions, even if it fails. */
static bool submit(WriterReplay *replay, SourceBatch *batch, GError **error)
{
    WindowAnswer answer = WINDOW_BUSY;
    do {
        answer = writer_submit(replay->writer, batch, SUBMIT_WAIT_MS, error);
        first_rejects_report(replay->rejects, &replay->driver);
    } while (answer == WINDOW_BUSY && replay_driver_tick(&replay->driver, error));
    if (answer == WINDOW_ACCEPTED)
        return true;
    source_batch_clear(batch);
    return false;
}

static json_t *position_to_json(const char *key, ArchivePosition position)
{
    return json_pack("{s:{s:I,s:I}}", key, "bytes", (json_int_t)position.bytes, "hash",
                     (json_int_t)position.hash);
}

static ArchivePosition position_from_json(const json_t *value)
{
    return (ArchivePosition){(uint64_t)json_integer_value(json_object_get(value, "bytes")),
                             (uint64_t)json_integer_value(json_object_get(value, "hash"))};
}

static void advance(ArchivePosition *position, const Chunk *chunk)
{
    position->bytes += chunk->text.length;
    position->hash += XXH3_64bits(chunk->header.data, chunk->header.length);
    position->hash = XXH3_64bits_withSeed(chunk->text.data, chunk->text.length, position->hash);
}

/* Passes over a chunk that an earlier replay took in. Fails once it is clear
 * that the file is not the one that was being read. */
static bool skip_chunk(WriterReplay *replay, const Chunk *chunk, GError **error)
{
    replay->driver.resumed_bytes = replay->driver.finished_bytes + replay->driver.file.consumed;
    if (replay->reached.bytes < replay->resume_at.bytes)
        return true;
    replay->differs = replay->reached.bytes > replay->resume_at.bytes ||
                      replay->reached.hash != replay->resume_at.hash;
    if (replay->differs) {
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, "it has changed");
        return false;
    }
    g_free(replay->resumed);
    replay->resumed = g_strdup_printf("%s: resuming after %" G_GUINT64_FORMAT
                                      " bytes that an unfinished replay took in",
                                      chunk->name, replay->reached.bytes);
    replay->resume_at = (ArchivePosition){0};
    return true;
}

static void show_resumption(WriterReplay *replay)
{
    g_autofree char *note = g_steal_pointer(&replay->resumed);
    if (note)
        replay_driver_note(&replay->driver, "%s", note);
}

static bool take_chunk(ReplayDriver *driver, Chunk *chunk, GError **error)
{
    WriterReplay *replay = (WriterReplay *)driver;
    /* A pipe has no position, and a file's first chunk is not worth one. */
    bool has_no_position = !replay->key || replay->reached.bytes == 0;
    if (replay->key)
        advance(&replay->reached, chunk);
    if (replay->resume_at.bytes) {
        g_autoptr(Chunk) passed = chunk;
        return skip_chunk(replay, passed, error);
    }
    show_resumption(replay);
    bool reads_on = reload_check_chunk(replay->reloads, chunk);
    if (reload_check_refuses(replay->reloads)) {
        chunk_free(chunk);
        return reads_on ? replay_driver_tick(driver, error)
                        : FAIL(error, ERROR_USAGE, "the replay is refused");
    }
    replay->submitted_any = true;
    ChunkJob *job = g_new(ChunkJob, 1);
    *job = (ChunkJob){chunk, input_format_ref(driver->input_format),
                      first_rejects_ref(replay->rejects)};
    replay->has_position |= !has_no_position;
    SourceBatch batch = {
        .data = job,
        .bytes = chunk->text.length + chunk->spans.length + chunk->header.length + sizeof *chunk,
        .decode = chunk_job_decode,
        .release = chunk_job_free,
        .positions = has_no_position ? NULL : position_to_json(replay->key, replay->reached),
        .live = chunk->live,
        .archival = true,
    };
    return submit(replay, &batch, error);
}

static bool read_from(WriterReplay *replay, const ReplayInput *input, ArchivePosition resume_at,
                      GError **error)
{
    replay->reached =
        (ArchivePosition){.hash = input_format_rules(replay->driver.input_format)->fingerprint};
    replay->resume_at = resume_at;
    replay->differs = false;
    return replay_driver_read(&replay->driver, input, error);
}

static bool read_stored(WriterReplay *replay, const ReplayInput *input, off_t start, GError **error)
{
    ArchivePosition saved = position_from_json(json_object_get(replay->saved, replay->key));
    replay->has_position = saved.bytes > 0;
    if (replay->submitted_any || reload_check_refuses(replay->reloads))
        saved = (ArchivePosition){0};
    g_autoptr(GError) failure = NULL;
    bool done = read_from(replay, input, saved, &failure);
    if (replay->differs || (done && replay->resume_at.bytes)) {
        replay_driver_note(
            &replay->driver,
            "%s: it or the options have changed since an unfinished replay; starting over",
            input->name);
        replay->driver.resumed_bytes = 0;
        lseek(input->descriptor, start, SEEK_SET);
        return read_from(replay, input, (ArchivePosition){0}, error);
    }
    if (!done)
        g_propagate_error(error, g_steal_pointer(&failure));
    return done;
}

static bool finish_file(WriterReplay *replay, GError **error)
{
    size_t positions = json_object_size(replay->saved) + json_object_size(replay->finished);
    if (positions >= MOST_POSITIONS && replay->reached.bytes < LARGE_FILE_BYTES &&
        replay->submitted_any)
        return !replay->has_position ||
               submit(replay, &(SourceBatch){.positions = json_pack("{s:n}", replay->key)}, error);
    json_object_set_new(replay->finished, replay->key, json_null());
    return !replay->submitted_any ||
           submit(replay,
                  &(SourceBatch){.positions = position_to_json(replay->key, replay->reached)},
                  error);
}

static bool read_input(ReplayDriver *driver, const ReplayInput *input, GError **error)
{
    WriterReplay *replay = (WriterReplay *)driver;
    off_t start = lseek(input->descriptor, 0, SEEK_CUR);
    g_clear_pointer(&replay->key, g_free);
    if (start < 0 || isatty(input->descriptor)) {
        replay->piped = true;
        return read_from(replay, input, (ArchivePosition){0}, error);
    }
    g_autofree char *name = g_utf8_make_valid(input->name, -1);
    replay->key = g_strconcat(POSITION_ARCHIVE_PREFIX, name, NULL);
    return read_stored(replay, input, start, error) &&
           (reload_check_refuses(replay->reloads) || finish_file(replay, error));
}

static uint64_t count_records(ReplayDriver *driver)
{
    return writer_counts(((WriterReplay *)driver)->writer).read;
}

static bool forget_positions(WriterReplay *replay, GError **error)
{
    return json_object_size(replay->finished) == 0 ||
           submit(replay, &(SourceBatch){.positions = json_deep_copy(replay->finished)}, error);
}

/* A replay of files that is told to stop need not wait for this: the next one resumes before what
 * the writer held back. */
static bool flush(WriterReplay *replay, GError **error)
{
    WindowAnswer answer = WINDOW_BUSY;
    while (answer == WINDOW_BUSY) {
        answer = writer_flush(replay->writer, SUBMIT_WAIT_MS, error);
        if (answer == WINDOW_BUSY &&
            !replay_driver_tick(&replay->driver, replay->piped ? NULL : error) && !replay->piped)
            return false;
    }
    return answer == WINDOW_ACCEPTED;
}

/* A refusal matters more than whatever stopped the reading that followed it. */
static bool read_inputs(WriterReplay *replay, GError **error)
{
    bool read = replay_driver_run(&replay->driver, error);
    show_resumption(replay);
    if (!reload_check_refuses(replay->reloads))
        return read && forget_positions(replay, error);
    g_clear_error(error);
    reload_check_explain(replay->reloads, replay->submitted_any, error);
    return false;
}

bool replay_to_writer(const ReplayDestination *destination, InputFormat *input_format,
                      const ReplayInputs *inputs, const ReplayObserver *observer, GError **error)
{
    Writer *writer = destination->writer;
    json_auto_t *saved = writer_positions(writer, error);
    if (!saved)
        return false;
    json_auto_t *finished = json_object();
    g_autoptr(FirstRejects) rejects = first_rejects_new();
    WriterReplay replay = {
        .driver = {.input_format = input_format,
                   .inputs = inputs,
                   .observer = observer,
                   .read_input = read_input,
                   .take = take_chunk,
                   .count = count_records},
        .writer = writer,
        .rejects = rejects,
        .saved = saved,
        .finished = finished,
    };
    g_autoptr(ReloadCheck) reloads = reload_check_new(&replay.driver, destination, error);
    if (!reloads)
        return false;
    replay.reloads = reloads;
    bool read = read_inputs(&replay, error);
    /* What was read before a failure is kept too. */
    read &= flush(&replay, read ? error : NULL);
    bool durable = writer_wait_durable(writer, read ? error : NULL);
    first_rejects_report(rejects, &replay.driver);
    g_free(replay.key);
    return read && durable;
}
