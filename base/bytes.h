/* Numbers and texts as bytes, for messages between processes. A number takes one to ten bytes: its
 * sign is moved to the lowest bit, and each byte has seven bits and says whether more follow.
 *
 * A reader's failure is sticky. From then on it returns the least value that was allowed, or empty
 * text, so a caller may read a whole message and check once at the end. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

void bytes_put_number(Buffer *buffer, int64_t number);
void bytes_put_slice(Buffer *buffer, Slice slice);

/* NULL is written as the empty text. */
void bytes_put_text(Buffer *buffer, const char *text);

/* For hashes and random numbers, which use all their bits. */
static inline void bytes_put_key(Buffer *buffer, uint64_t key)
{
    buffer_append(buffer, &key, sizeof key);
}

static inline uint64_t random_key(void)
{
    return (uint64_t)g_random_int() * (UINT64_C(1) + UINT32_MAX) + g_random_int();
}

typedef struct {
    Slice rest;
    bool failed;
} ByteReader;

static inline ByteReader byte_reader_of(Slice bytes)
{
    return (ByteReader){bytes, false};
}

static inline Slice slice_of_buffer(const Buffer *buffer)
{
    return (Slice){buffer->data, buffer->length};
}

/* Fails unless the number is from `least` to `most`. */
int64_t bytes_take_number(ByteReader *reader, int64_t least, int64_t most);
uint64_t bytes_take_key(ByteReader *reader);

/* The slice points into the message. */
Slice bytes_take_slice(ByteReader *reader);

/* Returns a new string of valid UTF-8, or NULL in place of an empty one. */
char *bytes_take_text(ByteReader *reader);

static inline bool bytes_take_flag(ByteReader *reader)
{
    return bytes_take_number(reader, 0, 1);
}

/* Takes the length of a list. Each item has at least a byte, so a short message cannot make its
 * reader allocate much. */
static inline size_t bytes_take_length(ByteReader *reader)
{
    return (size_t)bytes_take_number(reader, 0, (int64_t)reader->rest.length);
}

/* Takes a count or a sum. It is small enough that those of all shards add up without overflow. */
static inline int64_t bytes_take_sum(ByteReader *reader)
{
    const int64_t most = INT64_C(1) << 52;
    return bytes_take_number(reader, -most, most);
}

/* Whether the whole message has been read without a failure. */
static inline bool bytes_are_read(const ByteReader *reader)
{
    return !reader->failed && reader->rest.length == 0;
}
