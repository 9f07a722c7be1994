#include "consumer/replay/driver.h"

#include "base/error.h"
#include "consumer/archive/preflight.h"
#include "consumer/archive/reader.h"
#include "consumer/archive/unpack.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    REPORT_EVERY_MS = 200,
    HASHED_INPUT_BYTES = 4 << 20, /* reading this much a second time takes about a millisecond */
};

void replay_driver_note(const ReplayDriver *driver, const char *format, ...)
{
    if (!driver->observer || !driver->observer->note)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    driver->observer->note(driver->observer->context, text);
}

static ReplayProgress measure(ReplayDriver *driver, int64_t now)
{
    ReplayProgress progress = {
        .bytes = driver->finished_bytes + driver->file.consumed,
        .total_bytes = driver->inputs->total_bytes,
        .records = driver->count ? driver->count(driver) : 0,
        .seconds_left = -1,
    };
    double seconds = (double)(now - driver->started) / G_TIME_SPAN_SECOND;
    progress.bytes_per_second =
        (double)(progress.bytes - MIN(driver->resumed_bytes, progress.bytes)) / seconds;
    if (progress.total_bytes >= progress.bytes && progress.bytes_per_second > 0)
        progress.seconds_left =
            (double)(progress.total_bytes - progress.bytes) / progress.bytes_per_second;
    return progress;
}

bool replay_driver_tick(ReplayDriver *driver, GError **error)
{
    int64_t now = g_get_monotonic_time();
    if (!driver->observer || !driver->observer->progress ||
        now - driver->reported < REPORT_EVERY_MS * G_TIME_SPAN_MILLISECOND)
        return true;
    driver->reported = now;
    ReplayProgress progress = measure(driver, now);
    if (driver->observer->progress(driver->observer->context, &progress))
        return true;
    g_set_error_literal(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "the replay was stopped");
    return false;
}

static bool heartbeat(void *context, GError **error)
{
    return replay_driver_tick(context, error);
}

static bool take_chunk(void *context, Chunk *chunk, GError **error)
{
    ReplayDriver *driver = context;
    if (!driver->checked && !preflight_check(driver->input_format, chunk, error)) {
        chunk_free(chunk);
        return false;
    }
    driver->checked = true;
    chunk->stream = driver->stream;
    return driver->take(driver, chunk, error);
}

static bool read_file(void *context, Stream *stream, const char *name, GError **error)
{
    ReplayDriver *driver = context;
    ReaderConfig config = {
        .rules = input_format_rules(driver->input_format),
        .from_pipe = file_stream_is_pipe(&driver->file),
        .take = take_chunk,
        .context = driver,
    };
    driver->stream++; /* each file of an archive has lines of its own */
    driver->checked = false;
    driver->found_file = true;
    if (!reader_read(&config, stream, name, error))
        return false;
    if (!driver->checked)
        replay_driver_note(driver, "%s is empty", name);
    return true;
}

/* Returns a number that two inputs share only if they have the same bytes. A small file is known by
 * its contents, a large one by its inode and last change, and a pipe is never met again. */
static uint64_t name_stream(int descriptor)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) {
        const uint32_t random[] = {g_random_int(), g_random_int()};
        return XXH3_64bits(random, sizeof random);
    }
    if (file.st_size <= HASHED_INPUT_BYTES) {
        g_autofree char *bytes = g_malloc((size_t)file.st_size + 1);
        if (pread(descriptor, bytes, (size_t)file.st_size, 0) == file.st_size)
            return XXH3_64bits(bytes, (size_t)file.st_size);
    }
    const int64_t marks[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                             file.st_ctim.tv_nsec};
    return XXH3_64bits(marks, sizeof marks);
}

bool replay_driver_read(ReplayDriver *driver, const ReplayInput *input, GError **error)
{
    file_stream_init(&driver->file, input->descriptor);
    driver->file.heartbeat = heartbeat;
    driver->file.context = driver;
    const char *name = strcmp(input->name, "-") == 0 ? "standard input" : input->name;
    driver->found_file = false;
    driver->stream = name_stream(input->descriptor);
    bool done = unpack(&driver->file.stream, name, read_file, driver, error);
    if (done && !driver->found_file)
        replay_driver_note(driver, "%s has no files to replay", name);
    stream_clear(&driver->file.stream);
    return done;
}

bool replay_driver_run(ReplayDriver *driver, GError **error)
{
    driver->started = driver->reported = g_get_monotonic_time();
    GError *failure = NULL;
    ReplayInput input = {0};
    while (!failure && driver->inputs->next(driver->inputs->context, &input, &failure)) {
        (driver->read_input ? driver->read_input : replay_driver_read)(driver, &input, &failure);
        replay_input_clear(&input);
        driver->finished_bytes += driver->file.consumed;
        driver->file.consumed = 0;
    }
    if (failure)
        g_propagate_error(error, failure);
    return failure == NULL;
}
