#include "base/buffer.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

/* Faulting in small pages would take a fifth of a replay's time. So from this size on a buffer is a
 * mapping of its own, in whole huge pages, which grows without being copied. */
enum {
    HUGE_PAGE_BYTES = 2 << 20,
    /* A buffer that has reached this size will probably keep growing, so it is mapped at once. */
    LEAP_BYTES = HUGE_PAGE_BYTES / 8,
};

static bool is_mapped(size_t capacity)
{
    return capacity >= HUGE_PAGE_BYTES;
}

static char *map(const Buffer *old, size_t capacity)
{
    bool moves = is_mapped(old->capacity);
    char *data =
        moves ? mremap(old->data, old->capacity, capacity, MREMAP_MAYMOVE)
              : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        g_error("cannot allocate %zu bytes: %s", capacity, g_strerror(errno));
    madvise(data, capacity, MADV_HUGEPAGE);
    if (!moves && old->data) {
        memcpy(data, old->data, old->capacity);
        g_free(old->data);
    }
    return data;
}

void buffer_grow(Buffer *buffer, size_t room)
{
    size_t capacity = MAX(buffer->length + room + BUFFER_SLACK, 2 * buffer->capacity);
    if (is_mapped(capacity) || buffer->capacity >= LEAP_BYTES)
        capacity += -capacity % HUGE_PAGE_BYTES;
    buffer->data = is_mapped(capacity) ? map(buffer, capacity) : g_realloc(buffer->data, capacity);
    buffer->capacity = capacity;
}

void buffer_clear(Buffer *buffer)
{
    if (is_mapped(buffer->capacity))
        munmap(buffer->data, buffer->capacity);
    else
        g_free(buffer->data);
    *buffer = (Buffer){0};
}

static void free_buffer(void *buffer)
{
    buffer_clear(buffer);
    g_free(buffer);
}

GBytes *buffer_to_bytes(Buffer *buffer)
{
    Buffer taken = *buffer;
    *buffer = (Buffer){0};
    if (!is_mapped(taken.capacity))
        return g_bytes_new_take(g_realloc(taken.data, taken.length), taken.length);
    if (taken.length < HUGE_PAGE_BYTES) {
        GBytes *copy = g_bytes_new(taken.data, taken.length);
        buffer_clear(&taken);
        return copy;
    }
    if (mremap(taken.data, taken.capacity, taken.length, 0) != MAP_FAILED)
        taken.capacity = taken.length;
    return g_bytes_new_with_free_func(taken.data, taken.length, free_buffer,
                                      g_memdup2(&taken, sizeof taken));
}
