#include "index/segment/postings.h"

#include "index/segment/column.h"
#include "index/segment/format.h"
#include "index/vector.h"

enum {
    DENSE_SHARE = 8,   /* from one story in this many, a bitmap is worth its extra bits */
    LOW_BITS_MAX = 24, /* postings_put writes them within 32 bits */
    WINDOW_BITS = 56,  /* what one unaligned read gives */
};

static bool is_dense(uint32_t count, uint32_t stories)
{
    return (size_t)count * DENSE_SHARE >= bitmap_words(stories) * BITMAP_WORD_BITS;
}

static uint32_t low_bits_of(uint32_t count, uint32_t stories)
{
    return MIN(g_bit_storage(stories / count) - 1, LOW_BITS_MAX);
}

static size_t list_bits(uint32_t count, uint32_t stories)
{
    uint32_t low_bits = low_bits_of(count, stories);
    return (size_t)count * (low_bits + 1) + (stories >> low_bits);
}

PostingsCursor postings_reserve(Buffer *out, size_t base, uint32_t count, uint32_t stories)
{
    out->length += varint_write(count, buffer_reserve(out, VARINT_BYTES_MAX));
    bool dense = is_dense(count, stories);
    if (dense)
        buffer_append_zeros(out, -out->length % sizeof(uint64_t));
    uint32_t position = (uint32_t)((out->length - base) * CHAR_BIT);
    if (dense) {
        buffer_append_zeros(out, bitmap_words(stories) * sizeof(uint64_t));
        /* A bitmap has no low bits, and writing none far from its own bytes avoids a stall. */
        return (PostingsCursor){0, position, 0, 0};
    }
    buffer_append_zeros(out, (list_bits(count, stories) + CHAR_BIT - 1) / CHAR_BIT);
    uint32_t low_bits = low_bits_of(count, stories);
    return (PostingsCursor){position, position + count * low_bits, (uint16_t)low_bits, 1};
}

bool postings_open(Slice bytes, uint32_t stories, Postings *postings)
{
    uint32_t count = varint_read(&bytes);
    *postings = (Postings){.stories = stories};
    if (!count || count > stories)
        return false;
    if (is_dense(count, stories)) {
        size_t padding = -(uintptr_t)bytes.data % sizeof(uint64_t);
        size_t words = bitmap_words(stories);
        if (bytes.length != padding + words * sizeof(uint64_t))
            return false;
        const uint64_t *bitmap = (const uint64_t *)(const void *)(bytes.data + padding);
        if (bitmap[words - 1] >> ((stories - 1) % BITMAP_WORD_BITS) > 1)
            return false;
        postings->bitmap = bitmap;
    } else if (bytes.length != (list_bits(count, stories) + CHAR_BIT - 1) / CHAR_BIT) {
        return false;
    }
    postings->packed = (const uint8_t *)bytes.data;
    postings->count = count;
    return true;
}

/* Sets each story of a list in `bitmap`, or else writes it to `list`. Returns how many it found. */
ALWAYS_INLINE uint32_t decode_list(const Postings *postings, uint64_t *bitmap, uint32_t *list)
{
    const uint32_t count = postings->count;
    const uint32_t last = postings->stories - 1;
    const uint8_t *packed = postings->packed;
    uint32_t low_bits = low_bits_of(count, postings->stories);
    size_t highs = (size_t)count * low_bits;
    size_t end = list_bits(count, postings->stories);
    uint32_t index = 0;
    for (size_t base = highs; base < end; base += WINDOW_BITS) {
        uint64_t window = bits_read(packed, base, (uint32_t)MIN(WINDOW_BITS, end - base));
        if ((uint32_t)__builtin_popcountll(window) > count - index)
            break;
        for (; window; window &= window - 1, index++) {
            uint32_t high = (uint32_t)(base - highs) + (uint32_t)__builtin_ctzll(window) - index;
            uint32_t low = (uint32_t)bits_read(packed, (size_t)index * low_bits, low_bits);
            uint32_t story = MIN(high << low_bits | low, last);
            if (list)
                list[index] = story;
            else
                bitmap_set(bitmap, story);
        }
    }
    return index;
}

VECTOR_CLONES void postings_add_to(const Postings *postings, uint64_t *bitmap)
{
    if (postings->bitmap) {
        size_t words = bitmap_words(postings->stories);
        for (size_t i = 0; i < words; i++)
            bitmap[i] |= postings->bitmap[i];
    } else if (postings->count) {
        decode_list(postings, bitmap, NULL);
    }
}

VECTOR_CLONES void postings_list(const Postings *postings, uint32_t *stories)
{
    uint32_t found = 0;
    if (postings->bitmap) {
        for (uint32_t i = 0; i < bitmap_words(postings->stories); i++)
            for (uint64_t bits = postings->bitmap[i]; bits && found < postings->count;
                 bits &= bits - 1)
                stories[found++] = i * BITMAP_WORD_BITS + (uint32_t)__builtin_ctzll(bits);
    } else if (postings->count) {
        found = decode_list(postings, NULL, stories);
    }
    /* Only a file forged with valid checksums holds fewer stories than it says. */
    while (found < postings->count)
        stories[found++] = postings->stories - 1;
}
