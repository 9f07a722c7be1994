/* A growing run of bytes for hot loops, which reserve room once and then write without checks.
 * Zero it to begin. BUFFER_SLACK bytes past the room asked for may also be read and written. */
#pragma once

#include <glib.h>
#include <string.h>

enum {
    BUFFER_SLACK = 128
};

typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t room);
void buffer_clear(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

/* Hands over the contents, and zeroes the buffer. */
GBytes *buffer_to_bytes(Buffer *buffer);

/* Makes room for `room` more bytes and returns where they go. The length stays. */
static inline void *buffer_reserve(Buffer *buffer, size_t room)
{
    if (G_UNLIKELY(buffer->length + room + BUFFER_SLACK > buffer->capacity))
        buffer_grow(buffer, room);
    return buffer->data + buffer->length;
}

/* Adds `size` bytes for the caller to fill. */
static inline void *buffer_extend(Buffer *buffer, size_t size)
{
    void *added = buffer_reserve(buffer, size);
    buffer->length += size;
    return added;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t size)
{
    void *added = buffer_extend(buffer, size);
    if (size)
        memcpy(added, data, size);
}

static inline void *buffer_append_zeros(Buffer *buffer, size_t size)
{
    return memset(buffer_extend(buffer, size), 0, size);
}

/* A buffer as an array of `Type`. */
#define BUFFER_ITEMS(buffer, Type) ((Type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, Type) ((buffer)->length / sizeof(Type))
#define BUFFER_PUSH(buffer, Type, ...) (*(Type *)buffer_extend(buffer, sizeof(Type)) = __VA_ARGS__)
