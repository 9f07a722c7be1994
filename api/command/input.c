#include "api/command/input.h"

#include "api/limits.h"
#include "base/error.h"
#include "base/scan.h"
#include "consumer/record/boundary.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 256 << 10,
    LOOK_INTERVAL_MS = 100,
    MEBIBYTE = 1 << 20,
    /* What has come from a pipe is passed on this often, or once it has grown by PART_BYTES. */
    PART_INTERVAL_MS = 200,
    PART_BYTES = 4 << 20,
};

/* Appends what comes within a moment, and sets `ended` at the end of the input. */
static bool read_some(const ReplayInput *input, Buffer *bytes, bool *ended, GError **error)
{
    if (poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1, LOOK_INTERVAL_MS) <= 0)
        return true;
    ssize_t size = read(input->descriptor, buffer_reserve(bytes, READ_BYTES), READ_BYTES);
    *ended = size == 0;
    if (size < 0 && errno != EINTR && errno != EAGAIN)
        return FAIL(error, ERROR_FAILED, "cannot read %s: %s", input->name, g_strerror(errno));
    bytes->length += (size_t)MAX(size, 0);
    return bytes->length <= LIMIT_HTTP_INPUT_BYTES ||
           FAIL(error, ERROR_USAGE,
                "%s is larger than %d MiB; split it, or use 'tidings replay' for stories",
                input->name, LIMIT_HTTP_INPUT_BYTES / MEBIBYTE);
}

static bool refuse_as_stopped(const ReplayInput *input, GError **error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "stopped while reading %s", input->name);
}

static bool read_all(const ReplayInput *input, const atomic_bool *cancelled, Buffer *bytes,
                     GError **error)
{
    for (bool ended = false; !ended;) {
        if (cancelled && atomic_load(cancelled))
            return refuse_as_stopped(input, error);
        if (!read_some(input, bytes, &ended, error))
            return false;
    }
    return true;
}

/* Sets `input` to the only one, or leaves it zeroed if there is none. */
static bool open_only_input(const ReplayInputs *inputs, ReplayInput *input, GError **error)
{
    g_autoptr(GError) cause = NULL;
    ReplayInput second = {0};
    if (inputs->next(inputs->context, input, &cause) &&
        inputs->next(inputs->context, &second, &cause))
        g_set_error(&cause, TIDINGS_ERROR, ERROR_USAGE, "expected one file, and %s is a second",
                    second.name);
    replay_input_clear(&second);
    if (!cause)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool input_read(const ReplayInputs *inputs, const atomic_bool *cancelled, Buffer *bytes,
                char **name, GError **error)
{
    ReplayInput input = {0};
    bool done = open_only_input(inputs, &input, error) &&
                (!input.name || read_all(&input, cancelled, bytes, error));
    if (done && name)
        *name = g_strdup(input.name ?: "request");
    replay_input_clear(&input);
    return done;
}

typedef struct {
    const Call *call;
    ReplayInput input;
    Corpus corpus;
    InputPartTaker taker;
    Buffer pending;
    size_t scanned; /* so much of `pending` is known to hold no whole part */
    uint64_t line;  /* on which `pending` starts */
    bool has_passed_any;
} PartReader;

/* Blank lines between parts are no part. An input of nothing else is rejected as an empty message.
 */
static bool pass_part(PartReader *reader, size_t length, bool is_last, GError **error)
{
    Buffer *pending = &reader->pending;
    Slice part = {pending->data, length};
    bool is_blank = slice_trim(part).length == 0;
    if (is_blank && (!is_last || reader->has_passed_any))
        return true;
    g_autofree char *name =
        reader->has_passed_any
            ? g_strdup_printf("%s from line %" G_GUINT64_FORMAT, reader->input.name, reader->line)
            : g_strdup(reader->input.name);
    if (!reader->taker.take(reader->taker.context, part, name, error))
        return false;
    reader->has_passed_any = true;
    reader->line += scan_count_lines(part);
    pending->length -= length;
    memmove(pending->data, pending->data + length, pending->length);
    return true;
}

static bool pass_whole_parts(PartReader *reader, GError **error)
{
    const Buffer *pending = &reader->pending;
    if (pending->length == reader->scanned)
        return true;
    size_t length = boundary_find_last((Slice){pending->data, pending->length}, reader->corpus);
    bool passed = pass_part(reader, length, false, error);
    reader->scanned = pending->length;
    return passed;
}

/* The empty progress line finds out whether the user has interrupted, or has gone. */
static bool read_pipe(PartReader *reader, GError **error)
{
    const Call *call = reader->call;
    int64_t due = g_get_monotonic_time() + PART_INTERVAL_MS * G_TIME_SPAN_MILLISECOND;
    for (bool ended = false;;) {
        if (!read_some(&reader->input, &reader->pending, &ended, error))
            return false;
        if (ended)
            return true;
        if (g_get_monotonic_time() < due && reader->pending.length < reader->scanned + PART_BYTES)
            continue;
        if (!pass_whole_parts(reader, error))
            return false;
        if (!rows_progress(call->rows, "") || (call->cancelled && atomic_load(call->cancelled)))
            return refuse_as_stopped(&reader->input, error);
        due = g_get_monotonic_time() + PART_INTERVAL_MS * G_TIME_SPAN_MILLISECOND;
    }
}

static bool read_parts(PartReader *reader, GError **error)
{
    const ReplayInput *input = &reader->input;
    struct stat status;
    bool is_file = input->name && fstat(input->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (input->name && !(is_file ? read_all(input, reader->call->cancelled, &reader->pending, error)
                                 : read_pipe(reader, error)))
        return false;
    if (reader->pending.length == 0)
        return reader->has_passed_any || FAIL(error, ERROR_USAGE,
                                              "there is nothing to ingest: send a JSON object, an "
                                              "array, JSON Lines or a feed");
    return pass_part(reader, reader->pending.length, true, error);
}

bool input_read_parts(const Call *call, Corpus corpus, InputPartTaker taker, GError **error)
{
    PartReader reader = {.call = call, .corpus = corpus, .taker = taker, .line = 1};
    bool done = open_only_input(call->inputs, &reader.input, error) && read_parts(&reader, error);
    replay_input_clear(&reader.input);
    buffer_clear(&reader.pending);
    return done;
}
