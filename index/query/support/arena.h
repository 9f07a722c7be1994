/* A bump allocator. Its memory is released all at once, or back to a saved mark. It keeps its
 * blocks for reuse until it is cleared. A zeroed Arena is ready to use. */
#pragma once

#include "base/slice.h"

#include <glib.h>

/* So that AddressSanitizer sees an overrun, its builds leave a poisoned gap after each piece. */
#ifdef TIDINGS_SANITIZED
#include <sanitizer/asan_interface.h>
#define ARENA_GAP 64
#define ARENA_FENCE(piece, used, size)                                                             \
    (ASAN_POISON_MEMORY_REGION(piece, size), ASAN_UNPOISON_MEMORY_REGION(piece, used))
#else
#define ARENA_GAP 0
#define ARENA_FENCE(piece, used, size) ((void)0)
#endif

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *block;
    char *next;
    size_t room;
} ArenaMark;

typedef struct {
    ArenaBlock *first;
    /* Save this, and assign it back to release everything that was allocated in between. */
    ArenaMark top;
} Arena;

enum {
    ARENA_ALIGNMENT = 32
};

/* Moves on to a block that has room for `size` bytes. Only arena_take calls this. */
void arena_advance(Arena *arena, size_t size);
void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)

static inline void arena_reset(Arena *arena)
{
    arena->top = (ArenaMark){0};
}

/* Returns uninitialised memory, and never NULL. */
static inline void *arena_take(Arena *arena, size_t wanted)
{
    size_t size = (wanted + ARENA_GAP + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (G_UNLIKELY(size >= arena->top.room))
        arena_advance(arena, size);
    void *taken = arena->top.next;
    arena->top.next += size;
    arena->top.room -= size;
    ARENA_FENCE(taken, wanted, size);
    return taken;
}

void *arena_copy(Arena *arena, const void *data, size_t size);

/* Returns a copy of the text, followed by a NUL. */
Slice arena_text(Arena *arena, Slice text);

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_take(arena, sizeof(Type) * (count)))
#define ARENA_ZEROS(arena, Type, count)                                                            \
    ((Type *)memset(ARENA_ARRAY(arena, Type, count), 0, sizeof(Type) * (count)))
