#include "consumer/archive/stream.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    IDLE_TIMEOUT_MS = 50, /* a pipe that has no data for this long is idle */
    TEXT_BLOCK_BYTES = 64 << 10,
    UTF8_GROWTH = 12, /* the most bytes that one byte of any encoding becomes */
    NEVER_IN_UTF8 = 0xff,
    PIPE_BYTES = 1 << 20,
};

void stream_clear(Stream *stream)
{
    buffer_clear(&stream->peeked);
}

StreamStatus stream_read(Stream *stream, Buffer *out, size_t size, GError **error)
{
    Buffer *peeked = &stream->peeked;
    if (peeked->length == 0)
        return stream->pull(stream, out, size, error);
    size = MIN(size, peeked->length);
    buffer_append(out, peeked->data, size);
    peeked->length -= size;
    memmove(peeked->data, peeked->data + size, peeked->length);
    return STREAM_READ;
}

bool stream_peek(Stream *stream, size_t size, Slice *head, GError **error)
{
    Buffer *peeked = &stream->peeked;
    StreamStatus status = STREAM_READ;
    buffer_reserve(peeked, size);
    while (peeked->length < size &&
           (status == STREAM_READ || (status == STREAM_IDLE && peeked->length == 0)))
        status = stream->pull(stream, peeked, size - peeked->length, error);
    *head = (Slice){peeked->data, peeked->length};
    return status != STREAM_FAILED;
}

static StreamStatus file_pull(Stream *stream, Buffer *out, size_t size, GError **error)
{
    FileStream *file = (FileStream *)stream;
    if (!file->heartbeat(file->context, error))
        return STREAM_FAILED;
    struct pollfd waiting = {.fd = file->descriptor, .events = POLLIN};
    if (file_stream_is_pipe(file) && poll(&waiting, 1, IDLE_TIMEOUT_MS) <= 0)
        return STREAM_IDLE;
    size = MIN(size, file->remaining);
    ssize_t count = size ? read(file->descriptor, buffer_reserve(out, size), size) : 0;
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return STREAM_IDLE;
    if (count < 0) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "cannot read: %s", g_strerror(errno));
        return STREAM_FAILED;
    }
    out->length += (size_t)count;
    file->consumed += (uint64_t)count;
    /* After the end there are no more reads, since on a terminal another would block again. */
    file->remaining = count ? file->remaining - (uint64_t)count : 0;
    return count ? STREAM_READ : STREAM_END;
}

void file_stream_init(FileStream *file, int descriptor)
{
    *file =
        (FileStream){.stream.pull = file_pull, .descriptor = descriptor, .remaining = UINT64_MAX};
    struct stat status;
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    if (position >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        file->remaining = (uint64_t)MAX(status.st_size - position, 0);
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    } else {
        /* A larger pipe buffer means fewer wake-ups. It does not matter if this fails. */
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    }
}

static StreamStatus memory_pull(Stream *stream, Buffer *out, size_t size,
                                G_GNUC_UNUSED GError **error)
{
    Slice *rest = &((MemoryStream *)stream)->rest;
    Slice taken = {0};
    slice_take(rest, MIN(size, rest->length), &taken);
    buffer_append(out, taken.data, taken.length);
    return taken.length ? STREAM_READ : STREAM_END;
}

void memory_stream_init(MemoryStream *memory, Slice bytes)
{
    *memory = (MemoryStream){.stream.pull = memory_pull, .rest = bytes};
}

/* Converts the buffered input. An incomplete character at its end is kept for the next call, unless
 * this is the `last`. */
static void convert(TextStream *text, bool last, Buffer *out)
{
    char *from = text->input.data;
    gsize from_left = text->input.length;
    while (from_left) {
        gsize room = from_left * UTF8_GROWTH;
        char *to = buffer_reserve(out, room);
        int problem =
            g_iconv(text->converter, &from, &from_left, &to, &room) == (gsize)-1 ? errno : 0;
        out->length = (size_t)(to - out->data);
        if (problem != EILSEQ && !(problem == EINVAL && last))
            break;
        size_t skipped = MIN(text->unit, from_left);
        BUFFER_PUSH(out, unsigned char, NEVER_IN_UTF8);
        if (text->unit == 1)
            BUFFER_PUSH(out, char, *from);
        from += skipped;
        from_left -= skipped;
    }
    memmove(text->input.data, from, from_left);
    text->input.length = from_left;
}

static StreamStatus text_pull(Stream *stream, Buffer *out, size_t size, GError **error)
{
    TextStream *text = (TextStream *)stream;
    while (stream->peeked.length == 0) {
        StreamStatus status = stream_read(text->from, &text->input, TEXT_BLOCK_BYTES, error);
        if (status != STREAM_READ && (status != STREAM_END || text->input.length == 0))
            return status;
        convert(text, status == STREAM_END, &stream->peeked);
    }
    return stream_read(stream, out, size, error);
}

static size_t encoded_length(const char *text, const char *encoding)
{
    gsize length = 0;
    g_free(g_convert(text, -1, encoding, "UTF-8", NULL, &length, NULL));
    return length;
}

void text_stream_init(TextStream *text, Stream *from, const char *encoding)
{
    size_t unit = encoded_length("aa", encoding) - encoded_length("a", encoding);
    *text = (TextStream){
        .stream.pull = text_pull,
        .from = from,
        .converter = g_iconv_open("UTF-8", encoding),
        .unit = MAX(unit, 1),
    };
}

void text_stream_clear(TextStream *text)
{
    g_iconv_close(text->converter);
    buffer_clear(&text->input);
    stream_clear(&text->stream);
}
