/* A stream of bytes that comes from a file descriptor, or from a layer that unpacks or converts
 * another stream. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

typedef enum {
    STREAM_READ,
    STREAM_IDLE, /* a pipe has nothing for now */
    STREAM_END,
    STREAM_FAILED,
} StreamStatus;

/* Each kind of stream has a Stream as its first member. */
typedef struct Stream Stream;
struct Stream {
    /* Appends 1 to `size` bytes and returns STREAM_READ, or appends none and returns another
     * status. */
    StreamStatus (*pull)(Stream *stream, Buffer *out, size_t size, GError **error);
    Buffer peeked;
};

void stream_clear(Stream *stream);

StreamStatus stream_read(Stream *stream, Buffer *out, size_t size, GError **error);

/* Sets `head` to the next bytes without consuming them. It aims for `size` bytes, but gives fewer
 * if the stream ends or a pipe pauses. */
bool stream_peek(Stream *stream, size_t size, Slice *head, GError **error);

typedef struct {
    Stream stream;
    int descriptor;
    /* The bytes left to read. A file is read only up to the size that it had when opened, because
     * replaying a file of rejects may append to it. */
    uint64_t remaining;
    uint64_t consumed;
    /* Called before each read, and regularly while a pipe is idle. If it returns false with an
     * error, the stream fails. */
    bool (*heartbeat)(void *context, GError **error);
    void *context;
} FileStream;

/* Reads from the descriptor's current position. The caller must then set `heartbeat` and
 * `context`. */
void file_stream_init(FileStream *file, int descriptor);

static inline bool file_stream_is_pipe(const FileStream *file)
{
    return file->remaining > INT64_MAX;
}

/* Reads bytes that outlive it. */
typedef struct {
    Stream stream;
    Slice rest;
} MemoryStream;

void memory_stream_init(MemoryStream *memory, Slice bytes);

/* Converts the text of another stream to UTF-8. Input that is invalid in its encoding becomes
 * invalid UTF-8, so only the record that contains it is rejected. stream_peek must not be used on a
 * TextStream. */
typedef struct {
    Stream stream;
    Stream *from;
    GIConv converter;
    Buffer input;
    size_t unit; /* the size in bytes of the encoding's code unit */
} TextStream;

/* `from` must outlive the stream, and `encoding` must be one that iconv knows. */
void text_stream_init(TextStream *text, Stream *from, const char *encoding);
void text_stream_clear(TextStream *text);
