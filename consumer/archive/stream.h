/* Bytes in order, from a descriptor or from a layer that unpacks or converts another stream. */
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

/* The first member of each kind of stream. */
typedef struct Stream Stream;
struct Stream {
    /* Appends from 1 to `size` bytes, or none with another status. */
    StreamStatus (*pull)(Stream *stream, Buffer *out, size_t size, GError **error);
    Buffer peeked;
};

void stream_clear(Stream *stream);

StreamStatus stream_read(Stream *stream, Buffer *out, size_t size, GError **error);

/* The first bytes, without consuming them: `size` or so, or what there is. */
bool stream_peek(Stream *stream, size_t size, Slice *head, GError **error);

typedef struct {
    Stream stream;
    int descriptor;
    /* A file is read only to the size it had, since a replay of rejects may add to it. */
    uint64_t remaining;
    uint64_t consumed;
    /* Runs before each read and while waiting. False, with an error, ends the stream. */
    bool (*heartbeat)(void *context, GError **error);
    void *context;
} FileStream;

/* Reads on from the descriptor's position. Sets all but the heartbeat. */
void file_stream_init(FileStream *file, int descriptor);

static inline bool file_stream_is_pipe(const FileStream *file)
{
    return file->remaining > INT64_MAX;
}

/* Turns the text of another stream into UTF-8. What is not in the encoding becomes bytes that are
 * not UTF-8, so that only its own record is rejected. It cannot be peeked at. */
typedef struct {
    Stream stream;
    Stream *from;
    GIConv converter;
    Buffer input;
    size_t unit; /* the bytes of a letter */
} TextStream;

/* It borrows `from`. iconv knows the encoding. */
void text_stream_init(TextStream *text, Stream *from, const char *encoding);
void text_stream_clear(TextStream *text);
