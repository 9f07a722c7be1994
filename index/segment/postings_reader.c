/* Reads what postings.h describes. A list that was forged with valid checksums may come out of
 * order, but never with a story that the segment lacks. */
#include "base/bitmap.h"
#include "base/lanes_512.h"
#include "index/segment/column.h"
#include "index/segment/dictionary.h"
#include "index/segment/quarters.h"

enum {
    WINDOW_BITS = 56,      /* what one unaligned read gives */
    CHUNK_STORIES = 512,   /* decoded at a time, for a bitmap */
    DECODED_A_PROBE = 32,  /* stories that are decoded in the time of looking one up */
    CLEARED_A_DECODED = 8, /* words of a bitmap that are cleared in the time of decoding one */
};

/* A place in a list. */
typedef struct {
    const Postings *postings;
    size_t highs;    /* where the high bits start */
    size_t length;   /* how many high bits there are */
    size_t position; /* the next high bit to read */
    uint32_t index;  /* how many stories lie before `position` */
} ListReader;

ALWAYS_INLINE uint32_t low_step(const Postings *postings)
{
    return postings->low_bits + postings->quarter_bits;
}

ALWAYS_INLINE ListReader list_start(const Postings *postings)
{
    return (ListReader){postings, (size_t)postings->count * low_step(postings),
                        postings->count + (postings->stories >> postings->low_bits), 0, 0};
}

ALWAYS_INLINE uint64_t list_window(const ListReader *list)
{
    return bits_read(list->postings->packed, list->highs + list->position,
                     (uint32_t)MIN(WINDOW_BITS, list->length - list->position));
}

ALWAYS_INLINE uint32_t list_low(const Postings *postings, size_t index)
{
    return (uint32_t)bits_read(
        postings->packed, index * low_step(postings) + postings->quarter_bits, postings->low_bits);
}

ALWAYS_INLINE uint8_t list_quarters(const Postings *postings, size_t index)
{
    return (uint8_t)bits_read(postings->packed, index * low_step(postings), QUARTERS);
}

/* Takes the next window, unless the list has ended or `wanted` stories are read. */
ALWAYS_INLINE bool list_take_window(ListReader *list, size_t wanted, uint64_t *window)
{
    if (list->position >= list->length || list->index >= wanted)
        return false;
    *window = list_window(list);
    uint32_t index = list->index + (uint32_t)__builtin_popcountll(*window);
    if (index > list->postings->count)
        return false;
    list->index = index;
    list->position += WINDOW_BITS;
    return true;
}

/* Writes the next stories, at least `wanted` if there are that many, and returns how many. */
VECTOR_CLONES static size_t list_read(ListReader *reader, size_t wanted, uint32_t *stories)
{
    const Postings postings = *reader->postings;
    ListReader list = *reader;
    uint32_t first = list.index;
    uint32_t index = first;
    for (uint64_t window = 0; list_take_window(&list, first + wanted, &window);) {
        for (; window; window &= window - 1, index++) {
            uint32_t bit =
                (uint32_t)list.position - WINDOW_BITS + (uint32_t)__builtin_ctzll(window);
            uint32_t story = (bit - index) << postings.low_bits | list_low(&postings, index);
            stories[index - first] = MIN(story, postings.stories - 1);
        }
    }
    *reader = list;
    return index - first;
}

#ifdef VECTOR_512
/* Turns the positions of the high bits of some stories, from `first` on, into the stories. Sixteen
 * low parts take a whole number of bytes, so one permutation fetches every group of them. */
VECTOR_512 ALWAYS_INLINE void join_low_bits(const Postings *postings, uint32_t first, size_t count,
                                            uint32_t *stories)
{
    const uint32_t each_byte = 0x01010101;
    const uint32_t byte_places = 0x03020100;
    size_t start = (size_t)first * low_step(postings) + postings->quarter_bits;
    __m512i width = wide_of(postings->low_bits);
    __m512i bits = _mm512_add_epi32(_mm512_mullo_epi16(wide_lanes(), wide_of(low_step(postings))),
                                    wide_of(start % CHAR_BIT));
    __m512i order = _mm512_add_epi32(
        _mm512_mullo_epi32(_mm512_srli_epi32(bits, 3), wide_of(each_byte)), wide_of(byte_places));
    __m512i shifts = _mm512_and_si512(bits, wide_of(CHAR_BIT - 1));
    __m512i mask = wide_of((1U << postings->low_bits) - 1);
    __m512i last = wide_of(postings->stories - 1);
    __m512i indexes = _mm512_add_epi32(wide_lanes(), wide_of(first));
    const uint8_t *lows = postings->packed + start / CHAR_BIT;
    size_t step = low_step(postings) * WIDE_NUMBERS / CHAR_BIT;
    for (size_t i = 0; i < count; i += WIDE_NUMBERS, lows += step) {
        __m512i low =
            _mm512_srlv_epi32(_mm512_permutexvar_epi8(order, _mm512_loadu_si512(lows)), shifts);
        __m512i high = _mm512_sub_epi32(_mm512_loadu_si512(stories + i), indexes);
        __m512i story =
            _mm512_or_si512(_mm512_sllv_epi32(high, width), _mm512_and_si512(low, mask));
        _mm512_storeu_si512(stories + i, _mm512_min_epu32(story, last));
        indexes = _mm512_add_epi32(indexes, wide_of(WIDE_NUMBERS));
    }
}

/* For each of `bytes` whose bit is set in `chosen`, writes `base` plus that byte to `out`. Returns
 * the end of those numbers. It may write past that end, so `out` needs room for WIDE_BYTES. */
VECTOR_512 ALWAYS_INLINE uint32_t *wide_list(uint64_t chosen, __m512i bytes, uint32_t base,
                                             uint32_t *out)
{
    uint8_t packed[WIDE_BYTES];
    _mm512_storeu_si512(packed, _mm512_maskz_compress_epi8(chosen, bytes));
    size_t count = (size_t)__builtin_popcountll(chosen);
    for (size_t i = 0; i < WIDE_BYTES; i += WIDE_NUMBERS) {
        if (i == 2 * WIDE_NUMBERS && count <= i)
            break;
        _mm512_storeu_si512(out + i, _mm512_add_epi32(wide_from_bytes(packed + i), wide_of(base)));
    }
    return out + count;
}

VECTOR_512 static size_t list_read_512(ListReader *reader, size_t wanted, uint32_t *stories)
{
    ListReader list = *reader;
    uint32_t first = list.index;
    uint32_t *next = stories;
    for (uint64_t window = 0; list_take_window(&list, first + wanted, &window);)
        next = wide_list(window, wide_byte_lanes(), (uint32_t)list.position - WINDOW_BITS, next);
    join_low_bits(list.postings, first, list.index - first, stories);
    *reader = list;
    return list.index - first;
}
#endif

VECTOR_CLONES void postings_add_to(const Postings *postings, uint64_t *bitmap)
{
    if (postings->bitmap) {
        size_t words = bitmap_words(postings->stories);
        for (size_t i = 0; i < words; i++)
            bitmap[i] |= postings->bitmap[i];
    } else if (postings->count) {
        ListReader list = list_start(postings);
        uint32_t chunk[CHUNK_STORIES + WINDOW_BITS + POSTINGS_SURPLUS];
        for (size_t count = CHUNK_STORIES; count >= CHUNK_STORIES;) {
            count = VECTOR_BEST(list_read)(&list, CHUNK_STORIES, chunk);
            bitmap_set_all(bitmap, chunk, count);
        }
    }
}

VECTOR_CLONES size_t postings_list(const Postings *postings, uint32_t *stories)
{
    if (!postings->bitmap) {
        ListReader list = list_start(postings);
        return postings->count ? VECTOR_BEST(list_read)(&list, postings->count, stories) : 0;
    }
    size_t found = 0;
    for (uint32_t i = 0; i < bitmap_words(postings->stories); i++)
        for (uint64_t bits = postings->bitmap[i]; bits && found < postings->count; bits &= bits - 1)
            stories[found++] = i * BITMAP_WORD_BITS + (uint32_t)__builtin_ctzll(bits);
    return found;
}

/* The place just after the `count`th clear bit of `window`, which has that many. */
ALWAYS_INLINE uint32_t after_zeros(uint64_t window, uint32_t count)
{
    uint32_t place = 0;
#pragma GCC unroll 6
    for (uint32_t step = BITMAP_WORD_BITS / 2; step; step /= 2) {
        uint64_t below = ~window << (BITMAP_WORD_BITS - place - step);
        place += step & -(uint32_t)((uint32_t)__builtin_popcountll(below) < count);
    }
    return count ? place + 1 : 0;
}

/* One more than the index of `story`, or 0 if the list lacks it. It is after any story that was
 * asked about before. Stories with the same high part lie together, after that many clear bits. */
ALWAYS_INLINE size_t list_find(ListReader *list, uint32_t story)
{
    const Postings *postings = list->postings;
    size_t high = story >> postings->low_bits;
    uint64_t window = 0;
    for (; list->position < list->length; list->position += WINDOW_BITS) {
        window = list_window(list);
        uint32_t index = list->index + (uint32_t)__builtin_popcountll(window);
        if (list->position + WINDOW_BITS - index >= high)
            break;
        list->index = index;
    }
    size_t zeros = list->position - list->index;
    size_t bit = list->position + after_zeros(window, (uint32_t)(high - MIN(zeros, high)));
    uint32_t low = story & ((1U << postings->low_bits) - 1);
    size_t found = 0;
    for (; bit - high < postings->count && bits_read(postings->packed, list->highs + bit, 1); bit++)
        found = list_low(postings, bit - high) == low ? bit - high + 1 : found;
    return found;
}

VECTOR_CLONES size_t postings_keep(const Postings *postings, uint32_t *stories, size_t count,
                                   uint64_t *room)
{
    if (postings->bitmap)
        return bitmap_keep(postings->bitmap, stories, count);
    ListReader list = list_start(postings);
    size_t kept = 0;
    size_t words = bitmap_words(postings->stories);
    if (count * DECODED_A_PROBE < count + postings->count + words / CLEARED_A_DECODED) {
        for (size_t i = 0; i < count; i++) {
            stories[kept] = stories[i];
            kept += list_find(&list, stories[i]) != 0;
        }
        return kept;
    }
    bitmap_set_all(memset(room, 0, words * sizeof *room), stories, count);
    uint32_t chunk[CHUNK_STORIES + WINDOW_BITS + POSTINGS_SURPLUS];
    for (size_t read = CHUNK_STORIES; read >= CHUNK_STORIES;) {
        read = VECTOR_BEST(list_read)(&list, CHUNK_STORIES, chunk);
        size_t shared = bitmap_keep(room, chunk, read);
        shared = MIN(shared, count - kept);
        memcpy(stories + kept, chunk, shared * sizeof *chunk);
        kept += shared;
    }
    return kept;
}

ALWAYS_INLINE void keep_bitmap_quarters(const Postings *postings, const uint32_t *stories,
                                        size_t count, uint8_t *quarters, uint8_t *room)
{
    /* How many stories come before each word. Each number takes less room than its 64 stories. */
    uint32_t *ranks = (uint32_t *)(void *)room;
    size_t words = stories[count - 1] / BITMAP_WORD_BITS + 1;
    uint32_t rank = 0;
#pragma GCC unroll 4
    for (size_t word = 0; word < words; word++) {
        ranks[word] = rank;
        rank += (uint32_t)__builtin_popcountll(postings->bitmap[word]);
    }
    const uint64_t *bitmap = postings->bitmap;
    const uint8_t *packed = postings->packed;
    size_t last = postings->count - 1;
    for (size_t i = 0; i < count; i++) {
        size_t word = stories[i] / BITMAP_WORD_BITS;
        uint64_t bit = UINT64_C(1) << stories[i] % BITMAP_WORD_BITS;
        size_t index = ranks[word] + (size_t)__builtin_popcountll(bitmap[word] & (bit - 1));
        uint64_t own = bits_read(packed, MIN(index, last) * QUARTERS, QUARTERS);
        quarters[i] &= (uint8_t)(own & -(uint64_t)((bitmap[word] & bit) != 0));
    }
}

VECTOR_CLONES void postings_keep_quarters(const Postings *postings, const uint32_t *stories,
                                          size_t count, uint8_t *quarters, uint8_t *room)
{
    /* The compiler can keep a copy in registers, since no byte that is written can be part of it.
     */
    const Postings own = *postings;
    if (count == 0)
        return;
    if (own.bitmap) {
        keep_bitmap_quarters(&own, stories, count, quarters, room);
        return;
    }
    ListReader list = list_start(postings);
    if (count * DECODED_A_PROBE < count + own.count) {
        for (size_t i = 0; i < count; i++) {
            size_t found = list_find(&list, stories[i]);
            quarters[i] &= found ? list_quarters(&own, found - 1) : 0;
        }
        return;
    }
    for (size_t i = 0; i < count; i++)
        room[stories[i]] = 0;
    uint32_t chunk[CHUNK_STORIES + WINDOW_BITS + POSTINGS_SURPLUS];
    for (size_t first = 0, read = CHUNK_STORIES; read >= CHUNK_STORIES; first += read) {
        read = VECTOR_BEST(list_read)(&list, CHUNK_STORIES, chunk);
        for (size_t i = 0; i < read; i++)
            room[chunk[i]] = list_quarters(&own, first + i);
    }
    for (size_t i = 0; i < count; i++)
        quarters[i] &= room[stories[i]];
}
