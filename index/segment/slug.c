#include "index/segment/slug.h"

#include "base/lanes.h"

enum {
    SLUG_BYTES = 240,
    BLOCK_BYTES = 64,
    REFERENCE = 0xff, /* never in UTF-8; an offset and a length follow */
    REFERENCE_BYTES = 3,
    MATCH_MIN = 5,
    START_SLOTS = 1 << CHAR_BIT,
};

/* The start of a title, byte for byte: ASCII letters and digits in lower case, all else `-`. */
typedef struct {
    char bytes[SLUG_BYTES + BLOCK_BYTES];
    size_t length;
} Slug;

ALWAYS_INLINE void slug_of(Slice title, Slug *slug)
{
    slug->length = MIN(title.length, SLUG_BYTES);
    memset(slug->bytes + slug->length, 0, BLOCK_BYTES);
    if (slug->length)
        memcpy(slug->bytes, title.data, slug->length);
    for (size_t lane = 0; lane < slug->length; lane += LANES) {
        Lanes bytes = lanes_load(slug->bytes + lane);
        Lanes kept = lanes_alphanumeric(bytes);
        Lanes letters = simde_mm_and_si128(kept, lanes_or(bytes, lanes_of(ASCII_CASE_BIT)));
        Lanes result = lanes_or(letters, simde_mm_andnot_si128(kept, lanes_of('-')));
        memcpy(slug->bytes + lane, &result, sizeof result);
    }
}

/* A bit for each of a block's bytes, up to `length`, that is `-` or `/`. */
ALWAYS_INLINE uint64_t separators(const char *block, size_t length)
{
    uint64_t found = 0;
    for (unsigned at = 0; at < BLOCK_BYTES; at += LANES) {
        Lanes bytes = lanes_load(block + at);
        found |= lanes_mask(lanes_or(lanes_equal(bytes, '-'), lanes_equal(bytes, '/'))) << at;
    }
    return found & UINT64_MAX >> (BLOCK_BYTES - MIN(length, BLOCK_BYTES));
}

static uint8_t start_slot(const char *word)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t leading;
    memcpy(&leading, word, sizeof leading);
    return (uint8_t)((leading * golden_ratio) >> (CHAR_BIT * (sizeof leading - 1)));
}

ALWAYS_INLINE void index_words(const Slug *slug, uint8_t starts[START_SLOTS])
{
    for (size_t base = 0; base < slug->length; base += BLOCK_BYTES) {
        for (uint64_t bits = separators(slug->bytes + base, slug->length - base); bits;
             bits &= bits - 1) {
            size_t start = base + (size_t)__builtin_ctzll(bits) + 1;
            starts[start_slot(slug->bytes + start)] = (uint8_t)start;
        }
    }
    starts[start_slot(slug->bytes)] = 0;
}

/* Returns a mask of the separators in a block of the URL that are followed by the start of one of
 * the slug's words. */
ALWAYS_INLINE uint64_t find_shared(const Slug *slug, const uint8_t starts[START_SLOTS],
                                   const char *block, size_t length)
{
    uint64_t shared = 0;
    for (uint64_t bits = separators(block, length); bits; bits &= bits - 1) {
        const char *word = block + __builtin_ctzll(bits) + 1;
        bool same = memcmp(word, slug->bytes + starts[start_slot(word)], sizeof(uint32_t)) == 0;
        shared |= bits & -bits & -(uint64_t)same;
    }
    return shared;
}

/* The length of the common prefix. Both texts must be readable for 16 bytes past `limit`. */
ALWAYS_INLINE size_t shared_length(const char *a, const char *b, size_t limit)
{
    size_t length = 0;
    for (size_t run = LANES; run == LANES && length < limit; length += run) {
        Lanes equal = simde_mm_cmpeq_epi8(lanes_load(a + length), lanes_load(b + length));
        run = (size_t)__builtin_ctzll(~lanes_mask(equal));
    }
    return MIN(length, limit);
}

VECTOR_CLONES void slug_pack(Slice url, Slice title, Buffer *out)
{
    if (!url.length)
        return;
    /* Works from a padded copy that lies beyond the room for the result. It is made first, since
     * reading bytes that have only just been written stalls the processor. */
    char *packed = buffer_reserve(out, 2 * url.length);
    char *text = memcpy(packed + url.length, url.data, url.length);
    memset(text + url.length, 0, BLOCK_BYTES + LANES);

    Slug slug;
    slug_of(title, &slug);
    uint8_t starts[START_SLOTS] = {0};
    index_words(&slug, starts);
    size_t copied = 0;
    for (size_t base = 0; base < url.length; base += BLOCK_BYTES) {
        uint64_t shared = find_shared(&slug, starts, text + base, url.length - base);
        while (shared) {
            size_t at = base + (size_t)__builtin_ctzll(shared) + 1;
            size_t start = starts[start_slot(text + at)];
            size_t length = shared_length(text + at, slug.bytes + start,
                                          MIN(url.length - at, slug.length - start));
            shared &= shared - 1;
            if (length < MATCH_MIN || at < copied)
                continue;
            packed = mempcpy(packed, text + copied, at - copied);
            packed = mempcpy(packed, (uint8_t[]){REFERENCE, start, length}, REFERENCE_BYTES);
            copied = at + length;
            shared &= copied - base > BLOCK_BYTES ? 0 : UINT64_MAX << (copied - base - 1);
        }
    }
    packed = mempcpy(packed, text + copied, url.length - copied);
    out->length = (size_t)(packed - out->data);
}

void slug_unpack(Slice packed, Slice title, Buffer *out)
{
    Slug slug;
    slug_of(title, &slug);
    const char *at = packed.data;
    const char *end = at + packed.length;
    for (const uint8_t *mark; (mark = memchr(at, REFERENCE, (size_t)(end - at)));) {
        if (end - (const char *)mark < REFERENCE_BYTES)
            break;
        size_t start = MIN(mark[1], slug.length);
        buffer_append(out, at, (size_t)((const char *)mark - at));
        buffer_append(out, slug.bytes + start, MIN(mark[2], slug.length - start));
        at = (const char *)mark + REFERENCE_BYTES;
    }
    buffer_append(out, at, (size_t)(end - at));
}
