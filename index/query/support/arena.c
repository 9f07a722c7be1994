#include "index/query/support/arena.h"

#include "index/query/resource_tracker.h"

#include <stdalign.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* The first block holds a query of a word or two. There may be 100,000 of those, as watches. */
    FIRST_BLOCK_BYTES = 512,
    GROWTH_LIMIT_BYTES = 16 << 20,
    LARGE_BLOCK_BYTES = 512 << 10,
};

struct ArenaBlock {
    ArenaBlock *next;
    size_t size;
    alignas(ARENA_ALIGNMENT) char data[];
};

/* malloc keeps freed memory in a heap for each thread, where the queries' budget cannot count it.
 * So the whole pages of a large block go back to the system first. */
static void free_block(ArenaBlock *block)
{
    if (block->size >= LARGE_BLOCK_BYTES) {
        size_t page = (size_t)getpagesize();
        size_t skipped = -(uintptr_t)block->data % page;
        madvise(block->data + skipped, (block->size - skipped) / page * page, MADV_DONTNEED);
    }
    resource_tracker_release(block->size);
    g_aligned_free(block);
}

void arena_advance(Arena *arena, size_t size)
{
    ArenaBlock *current = arena->top.block;
    ArenaBlock **link = current ? &current->next : &arena->first;
    while (*link && (*link)->size <= size) {
        ArenaBlock *small = *link;
        *link = small->next;
        free_block(small);
    }
    if (!*link) {
        size_t grown = current ? MIN(2 * current->size, GROWTH_LIMIT_BYTES) : FIRST_BLOCK_BYTES;
        size_t bytes = MAX(grown, size + ARENA_ALIGNMENT);
        /* An arena cannot refuse. What it holds is bounded by one segment or one query's text,
         * and a refusal ends the evaluation at its next check. */
        resource_tracker_take(bytes);
        *link = g_aligned_alloc(1, sizeof(ArenaBlock) + bytes, ARENA_ALIGNMENT);
        (*link)->next = NULL;
        (*link)->size = bytes;
    }
    arena->top = (ArenaMark){*link, (*link)->data, (*link)->size};
}

void arena_clear(Arena *arena)
{
    while (arena->first) {
        ArenaBlock *block = arena->first;
        arena->first = block->next;
        free_block(block);
    }
    arena_reset(arena);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

Slice arena_text(Arena *arena, Slice text)
{
    char *copy = arena_take(arena, text.length + 1);
    if (text.length)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return (Slice){copy, text.length};
}
