#include "index/store/deletions.h"

#include "base/bitmap.h"

#include <string.h>
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1
};

static size_t both_bitmaps_size(uint32_t stories)
{
    return 2 * bitmap_words(stories) * sizeof(uint64_t);
}

static Deletions *deletions_new(uint32_t stories)
{
    Deletions *deletions = g_malloc0(sizeof(Deletions) + both_bitmaps_size(stories));
    deletions->references = 1;
    deletions->stories = stories;
    deletions->dropped = deletions->hidden + bitmap_words(stories);
    return deletions;
}

Deletions *deletions_ref(Deletions *deletions)
{
    if (deletions)
        atomic_fetch_add(&deletions->references, 1);
    return deletions;
}

void deletions_unref(Deletions *deletions)
{
    if (!deletions || atomic_fetch_sub(&deletions->references, 1) > 1)
        return;
    g_bytes_unref(deletions->packed);
    g_free(deletions);
}

static Deletions *make_private(Deletions *shared, uint32_t stories)
{
    if (shared && shared->references == 1 && !shared->packed)
        return shared;
    Deletions *copy = deletions_new(stories);
    if (shared) {
        memcpy(copy->hidden, shared->hidden, both_bitmaps_size(stories));
        copy->hidden_count = shared->hidden_count;
        copy->dropped_count = shared->dropped_count;
        deletions_unref(shared);
    }
    return copy;
}

void deletions_hide(Deletions **deletions, uint32_t stories, uint32_t story)
{
    Deletions *own = *deletions = make_private(*deletions, stories);
    own->hidden_count += !bitmap_get(own->hidden, story);
    bitmap_set(own->hidden, story);
}

void deletions_drop(Deletions **deletions, uint32_t stories, uint32_t story)
{
    deletions_hide(deletions, stories, story);
    (*deletions)->dropped_count += !bitmap_get((*deletions)->dropped, story);
    bitmap_set((*deletions)->dropped, story);
}

bool deletions_hidden(const Deletions *deletions, uint32_t story)
{
    return deletions && bitmap_get(deletions->hidden, story);
}

bool deletions_dropped(const Deletions *deletions, uint32_t story)
{
    return deletions && bitmap_get(deletions->dropped, story);
}

GBytes *deletions_pack(Deletions *deletions)
{
    if (deletions->packed)
        return deletions->packed;
    size_t size = both_bitmaps_size(deletions->stories);
    size_t room = ZSTD_compressBound(size);
    void *compressed = g_malloc(room);
    size_t length = ZSTD_compress(compressed, room, deletions->hidden, size, COMPRESSION_LEVEL);
    if (ZSTD_isError(length))
        g_error("cannot compress deletions: %s", ZSTD_getErrorName(length));
    GBytes *packed = g_bytes_new_take(g_realloc(compressed, length), length);
    GBytes *none = NULL;
    if (!atomic_compare_exchange_strong(&deletions->packed, &none, packed))
        g_bytes_unref(packed);
    return deletions->packed;
}

/* False if a bit is set past the last story, or for a story that is dropped but not hidden. */
static bool count_members(Deletions *deletions)
{
    size_t words = bitmap_words(deletions->stories);
    for (size_t i = 0; i < words; i++) {
        if (deletions->dropped[i] & ~deletions->hidden[i])
            return false;
        deletions->hidden_count += (uint32_t)__builtin_popcountll(deletions->hidden[i]);
        deletions->dropped_count += (uint32_t)__builtin_popcountll(deletions->dropped[i]);
    }
    size_t end = words * BITMAP_WORD_BITS;
    return bitmap_next(deletions->hidden, deletions->stories, end) == end;
}

Deletions *deletions_unpack(GBytes *packed, uint32_t stories)
{
    size_t length;
    const void *compressed = g_bytes_get_data(packed, &length);
    size_t size = both_bitmaps_size(stories);
    Deletions *deletions = deletions_new(stories);
    deletions->packed = g_bytes_ref(packed);
    if (ZSTD_decompress(deletions->hidden, size, compressed, length) != size ||
        !count_members(deletions))
        g_clear_pointer(&deletions, deletions_unref);
    return deletions;
}
