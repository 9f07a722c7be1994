#include "index/segment/postings.h"

#include "index/segment/format.h"
#include "index/segment/quarters.h"

enum {
    DENSE_SHARE = 8,   /* a term in one story of this many, or more, gets a bitmap */
    LOW_STEP_MAX = 24, /* postings_put writes a story's low bits and quarters within 32 bits */
};

static bool is_dense(PostingsLayout layout, uint32_t count)
{
    return (size_t)count * DENSE_SHARE >= bitmap_words(layout.stories) * BITMAP_WORD_BITS;
}

static uint32_t low_bits_of(PostingsLayout layout, uint32_t count)
{
    unsigned low_bits = g_bit_storage(layout.stories) - g_bit_storage(count);
    return MIN(low_bits - (count << low_bits > layout.stories), LOW_STEP_MAX - layout.quarter_bits);
}

/* The bytes that follow the count and any padding. */
static size_t packed_bytes(PostingsLayout layout, uint32_t count)
{
    uint32_t low_bits = low_bits_of(layout, count);
    size_t bits = is_dense(layout, count)
                      ? bitmap_words(layout.stories) * BITMAP_WORD_BITS
                      : (size_t)count * (low_bits + 1) + (layout.stories >> low_bits);
    return (bits + (size_t)count * layout.quarter_bits + CHAR_BIT - 1) / CHAR_BIT;
}

size_t postings_size(PostingsLayout layout, uint32_t count)
{
    char varint[VARINT_BYTES_MAX];
    return varint_write(count, varint) + packed_bytes(layout, count);
}

PostingsCursor postings_reserve(Buffer *out, size_t base, PostingsLayout layout, uint32_t count)
{
    out->length += varint_write(count, buffer_reserve(out, VARINT_BYTES_MAX));
    bool dense = is_dense(layout, count);
    if (dense)
        buffer_append_zeros(out, -out->length % sizeof(uint64_t));
    uint32_t position = (uint32_t)((out->length - base) * CHAR_BIT);
    buffer_append_zeros(out, packed_bytes(layout, count));
    if (dense) {
        /* Without quarters, postings_put still writes zero low bits. Doing that far from the
         * bitmap's own bytes avoids a store-forwarding stall. */
        uint32_t end = position + (uint32_t)bitmap_words(layout.stories) * BITMAP_WORD_BITS;
        return (PostingsCursor){layout.quarter_bits ? end : 0, position, 0,
                                (uint8_t)layout.quarter_bits, 0};
    }
    uint32_t low_bits = low_bits_of(layout, count);
    uint32_t step = low_bits + layout.quarter_bits;
    return (PostingsCursor){position, position + count * step, (uint8_t)low_bits, (uint8_t)step, 1};
}

bool postings_open(Slice bytes, PostingsLayout layout, Postings *postings)
{
    uint32_t count = varint_read(&bytes);
    *postings = (Postings){.stories = layout.stories};
    if (!count || count > layout.stories || (layout.quarter_bits & ~(uint32_t)QUARTERS))
        return false;
    bool dense = is_dense(layout, count);
    size_t padding = dense ? -(uintptr_t)bytes.data % sizeof(uint64_t) : 0;
    if (bytes.length != padding + packed_bytes(layout, count))
        return false;
    postings->packed = (const uint8_t *)bytes.data + padding;
    if (dense) {
        const uint64_t *bitmap = (const uint64_t *)(const void *)postings->packed;
        size_t words = bitmap_words(layout.stories);
        if (bitmap[words - 1] >> ((layout.stories - 1) % BITMAP_WORD_BITS) > 1)
            return false;
        postings->bitmap = bitmap;
        postings->packed += words * sizeof *bitmap;
    }
    postings->count = count;
    postings->low_bits = low_bits_of(layout, count);
    postings->quarter_bits = layout.quarter_bits;
    return true;
}
