#include "index/buffer.h"

void buffer_grow(Buffer *buffer, size_t room)
{
    buffer->capacity = MAX(buffer->length + room + BUFFER_SLACK, 2 * buffer->capacity);
    buffer->data = g_realloc(buffer->data, buffer->capacity);
}

void buffer_clear(Buffer *buffer)
{
    g_free(buffer->data);
    *buffer = (Buffer){0};
}
