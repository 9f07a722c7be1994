#include "index/segment/postings.h"

#include "index/segment/format.h"

enum {
    DENSE_SHARE = 8,   /* a term in one story of this many, or more, gets a bitmap */
    LOW_BITS_MAX = 24, /* postings_put writes them within 32 bits */
};

static bool is_dense(uint32_t count, uint32_t stories)
{
    return (size_t)count * DENSE_SHARE >= bitmap_words(stories) * BITMAP_WORD_BITS;
}

static uint32_t low_bits_of(uint32_t count, uint32_t stories)
{
    unsigned low_bits = g_bit_storage(stories) - g_bit_storage(count);
    return MIN(low_bits - (count << low_bits > stories), LOW_BITS_MAX);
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
        /* A bitmap has no low bits. postings_put still writes zero of them, and doing that far from
         * the bitmap's own bytes avoids a store-forwarding stall. */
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
    postings->low_bits = low_bits_of(count, stories);
    return true;
}
