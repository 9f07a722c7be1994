#include "index/buffer.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_BUFFER_BYTES = 4 << 20
};

/* Faulting in small pages would take a fifth of a replay's time. The advice covers the whole
 * allocation, so that it stays one mapping, which realloc moves without copying. */
static void prefer_huge_pages(char *data)
{
    size_t into_page = (uintptr_t)data % (size_t)getpagesize();
    madvise(data - into_page, into_page + malloc_usable_size(data), MADV_HUGEPAGE);
}

void buffer_grow(Buffer *buffer, size_t room)
{
    buffer->capacity = MAX(buffer->length + room + BUFFER_SLACK, 2 * buffer->capacity);
    buffer->data = g_realloc(buffer->data, buffer->capacity);
    if (buffer->capacity >= HUGE_BUFFER_BYTES)
        prefer_huge_pages(buffer->data);
}

void buffer_clear(Buffer *buffer)
{
    g_free(buffer->data);
    *buffer = (Buffer){0};
}
