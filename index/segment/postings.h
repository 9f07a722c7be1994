/* How the stories of a term are stored: their count, then a bitmap if the term is dense, else an
 * Elias-Fano list. There, the low bits of each story are packed, and for the story at `index` the
 * bit (story >> low_bits) + index is set in a bitmap that follows:
 *
 *     stories 3 5 14 of 16, 2 low bits:    11 01 10 | 1 0 1 0 0 1 0
 *
 * If the postings have quarters (quarters.h), a list has them below each story's low bits, and a
 * bitmap is followed by those of its stories.
 *
 * A list's size follows from its count, so every term's list can be filled in one pass over the
 * stories, with nothing gathered or sorted. */
#pragma once

#include "base/bitmap.h"
#include "base/buffer.h"
#include "index/segment/dictionary.h"

#include <limits.h>

/* What all postings of a section have in common. */
typedef struct {
    uint32_t stories;      /* in the segment */
    uint32_t quarter_bits; /* 0 or QUARTERS */
} PostingsLayout;

/* Where the next story of a term goes, in bits from the start of the section. */
typedef struct {
    uint32_t low_position;
    uint32_t high_position;
    uint8_t low_bits;
    uint8_t low_step;  /* the low bits and the quarter bits */
    uint8_t high_step; /* 1 for a list, 0 for a bitmap */
} PostingsCursor;

/* About how many bytes postings_reserve would append. */
size_t postings_size(PostingsLayout layout, uint32_t count);

/* Appends an empty list for `count` stories, to a section that begins at `base` in `out`. */
PostingsCursor postings_reserve(Buffer *out, size_t base, PostingsLayout layout, uint32_t count);

static inline void postings_prefetch(const PostingsCursor *cursor, const uint8_t *section,
                                     uint32_t story)
{
    __builtin_prefetch(section + cursor->low_position / CHAR_BIT, 1);
    __builtin_prefetch(section + (cursor->high_position + (story >> cursor->low_bits)) / CHAR_BIT,
                       1);
}

/* Adds a story to a term's list. The caller adds them in rising order. `quarters` has no more bits
 * than the layout's `quarter_bits`. */
ALWAYS_INLINE void postings_put(PostingsCursor *cursor, uint8_t *section, uint32_t story,
                                uint32_t quarter_bits, uint32_t quarters)
{
    PostingsCursor at = *cursor;
    cursor->low_position += at.low_step;
    cursor->high_position += at.high_step;

    uint32_t low;
    memcpy(&low, section + at.low_position / CHAR_BIT, sizeof low);
    low |= ((story & ((1U << at.low_bits) - 1)) << quarter_bits | quarters)
           << (at.low_position % CHAR_BIT);
    memcpy(section + at.low_position / CHAR_BIT, &low, sizeof low);
    uint32_t high = at.high_position + (story >> at.low_bits);
    section[high / CHAR_BIT] |= (uint8_t)(1U << (high % CHAR_BIT));
}

/* Returns false if `bytes` cannot be a term's postings. */
bool postings_open(Slice bytes, PostingsLayout layout, Postings *postings);
