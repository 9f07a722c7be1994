#include "index/segment/slug.h"

#include "index/lanes.h"

enum {
    SLUG_BYTES = 240,
    REFERENCE = 0xff, /* never in UTF-8; an offset and a length follow */
    REFERENCE_BYTES = 3,
    MATCH_MIN = 5,
    START_SLOTS = 1 << CHAR_BIT,
};

/* The start of a title, byte for byte: ASCII letters and digits in lower case, all else `-`. */
typedef struct {
    char bytes[SLUG_BYTES + 2 * LANES];
    size_t length;
} Slug;

static void slug_of(Slice title, Slug *slug)
{
    slug->length = MIN(title.length, SLUG_BYTES);
    memset(slug->bytes + slug->length, 0, 2 * LANES);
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

/* A bit for each of 16 bytes that is `-` or `/`. */
static unsigned separators(const char *text)
{
    Lanes bytes = lanes_load(text);
    return (unsigned)lanes_mask(lanes_or(lanes_equal(bytes, '-'), lanes_equal(bytes, '/')));
}

static uint8_t start_slot(const char *word)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t leading;
    memcpy(&leading, word, sizeof leading);
    return (uint8_t)((leading * golden_ratio) >> (CHAR_BIT * (sizeof leading - 1)));
}

static void index_words(const Slug *slug, uint8_t starts[START_SLOTS])
{
    for (size_t lane = 0; lane < slug->length; lane += LANES) {
        for (unsigned bits = separators(slug->bytes + lane); bits; bits &= bits - 1) {
            size_t start = lane + (size_t)__builtin_ctz(bits) + 1;
            starts[start_slot(slug->bytes + start)] = (uint8_t)start;
        }
    }
    starts[start_slot(slug->bytes)] = 0;
}

/* Both can be read 16 bytes past `limit`. */
static size_t shared_length(const char *a, const char *b, size_t limit)
{
    size_t length = 0;
    for (size_t run = LANES; run == LANES && length < limit; length += run) {
        Lanes equal = simde_mm_cmpeq_epi8(lanes_load(a + length), lanes_load(b + length));
        run = (size_t)__builtin_ctzll(~lanes_mask(equal));
    }
    return MIN(length, limit);
}

void slug_pack(Slice url, Slice title, Buffer *out)
{
    if (!url.length)
        return;
    Slug slug;
    slug_of(title, &slug);
    uint8_t starts[START_SLOTS] = {0};
    index_words(&slug, starts);

    /* Works from a padded copy that lies beyond the room for the result. */
    char *packed = buffer_reserve(out, 2 * url.length);
    char *text = memcpy(packed + url.length, url.data, url.length);
    memset(text + url.length, 0, LANES);
    size_t copied = 0;
    for (size_t at = 0; at < url.length;) {
        unsigned bits = separators(text + at);
        at += bits ? (size_t)__builtin_ctz(bits) + 1 : LANES;
        size_t start = starts[start_slot(text + at)];
        if (at >= url.length || start >= slug.length)
            continue;
        size_t length =
            shared_length(text + at, slug.bytes + start, MIN(url.length - at, slug.length - start));
        if (length < MATCH_MIN)
            continue;
        packed = mempcpy(packed, text + copied, at - copied);
        packed = mempcpy(packed, (uint8_t[]){REFERENCE, start, length}, REFERENCE_BYTES);
        copied = at + length;
        at = copied - 1;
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
