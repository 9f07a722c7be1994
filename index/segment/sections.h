/* Readers get at a segment's bytes only through these functions, which check bounds and checksums.
 * A section that the file predates reads as empty, and its numbers as zeros. */
#pragma once

#include "index/segment/format.h"
#include "index/segment/offsets.h"

#include <pthread.h>
#include <stdatomic.h>
#include <zstd.h>

typedef enum {
    SEAMS_UNKNOWN,
    SEAMS_ABSENT,
    SEAMS_PRESENT,
} SeamState;

struct Segment {
    SegmentHeader header;
    const char *file;
    GBytes *bytes;
    char *name;
    atomic_int references;
    bool is_outdated;
    _Atomic(const char *) damage;       /* what was found wrong, if anything */
    _Atomic uint64_t verified_sections; /* a bit for each that has been verified whole */
    _Atomic(ZSTD_DDict *) frame_dictionary;
    pthread_mutex_t rebuilding;   /* held by the thread that fills in `rebuilt` */
    _Atomic(GPtrArray *) rebuilt; /* what segment_rebuild gave, once a query has needed it */
    atomic_bool hours_checked;
    atomic_int seams; /* a SeamState */
    atomic_bool verified_pages[];
};

static_assert(SECTION_COUNT <= sizeof(uint64_t) * CHAR_BIT, "verified_sections has enough bits");

/* A damaged range reads as these zeros, which have padding on either side. */
extern const char *const section_nothing;

void segment_mark_damaged(const Segment *segment, const char *damage);
bool segment_verify_pages(const Segment *segment, size_t first, size_t last);

/* Asks the kernel for just this range of a mapped file of `size` bytes, without waiting for it.
 * Touching a page that is not in memory would make it read a hundred or so pages around that one.
 */
void file_request(const char *file, size_t size, Bounds range);

/* Fetches and verifies the pages of `count` ranges of a section, which should be in rising order.
 * Returns false if one lies outside the section or fails its checksum. */
bool section_fetch(const Segment *segment, SectionName name, const Bounds *ranges, size_t count);

/* Reports a read past the end of a section. That is damage unless the file predates the section. */
void section_mark_too_short(const Segment *segment, SectionName name);

/* A quick test that a range lies within the section and is verified. It fails for a long range. */
static inline bool section_range_is_ready(const Segment *segment, SectionName name, Bounds range)
{
    const Section *section = &segment->header.sections[name];
    if (G_UNLIKELY(range.begin > range.end || range.end > section->length))
        return false;
    size_t first = (section->offset + range.begin) / SEGMENT_PAGE_BYTES;
    size_t last = (section->offset + range.end) / SEGMENT_PAGE_BYTES;
    bool first_known = atomic_load_explicit(&segment->verified_pages[first], memory_order_relaxed);
    bool last_known = atomic_load_explicit(&segment->verified_pages[last], memory_order_relaxed);
    return first_known & last_known & (last - first <= 1);
}

/* Bytes [begin, end) of a section; empty if they lie outside it or fail their checksum. */
static inline Slice section_range(const Segment *segment, SectionName name, uint64_t begin,
                                  uint64_t end)
{
    if (G_UNLIKELY(!section_range_is_ready(segment, name, (Bounds){begin, end})) &&
        !section_fetch(segment, name, &(Bounds){begin, end}, 1))
        return (Slice){section_nothing, 0};
    return (Slice){segment->file + segment->header.sections[name].offset + begin, end - begin};
}

static inline bool section_is_verified(const Segment *segment, SectionName name)
{
    return atomic_load_explicit(&segment->verified_sections, memory_order_relaxed) >> name & 1;
}

Slice section_verify_whole(const Segment *segment, SectionName name);

static inline Slice section_whole(const Segment *segment, SectionName name)
{
    const Section *section = &segment->header.sections[name];
    if (G_LIKELY(section_is_verified(segment, name)))
        return (Slice){segment->file + section->offset, section->length};
    return section_verify_whole(segment, name);
}

/* A column that is verified and has at least `count` numbers; they are all 0 if it is damaged. */
static inline Column section_column(const Segment *segment, SectionName name, size_t count)
{
    Slice whole = section_whole(segment, name);
    uint32_t width = segment->header.sections[name].width;
    if (G_LIKELY((uint64_t)count * width <= (uint64_t)whole.length * CHAR_BIT))
        return (Column){(const uint8_t *)whole.data, width};
    section_mark_too_short(segment, name);
    return (Column){(const uint8_t *)section_nothing, 0};
}

/* One number of a column. */
static inline uint64_t section_value(const Segment *segment, SectionName name, size_t index)
{
    uint32_t width = segment->header.sections[name].width;
    uint64_t bit = (uint64_t)index * width;
    Slice bytes =
        section_range(segment, name, bit / CHAR_BIT, (bit + width + CHAR_BIT - 1) / CHAR_BIT);
    return bits_read((const uint8_t *)bytes.data, bit % CHAR_BIT, width);
}

/* Verifies a whole section of offsets for `count` items. They are all 0 if it is damaged. */
static inline Offsets section_offsets(const Segment *segment, SectionName name, size_t count)
{
    Slice whole = section_whole(segment, name);
    uint32_t width = segment->header.sections[name].width;
    Offsets offsets = {(const uint8_t *)whole.data, width, offsets_block_bytes(width)};
    if (G_LIKELY((count + OFFSETS_A_BLOCK - 1) / OFFSETS_A_BLOCK * offsets.block_bytes <=
                 whole.length))
        return offsets;
    section_mark_too_short(segment, name);
    return (Offsets){(const uint8_t *)section_nothing, 0, 0};
}

/* Verifies the block that holds item `index` in a section of offsets, and returns it as offsets of
 * its own. They are all 0 if it is damaged. */
static inline Offsets section_offsets_block(const Segment *segment, SectionName name, size_t index)
{
    uint32_t width = segment->header.sections[name].width;
    uint64_t size = offsets_block_bytes(width);
    uint64_t start = index / OFFSETS_A_BLOCK * size;
    Slice block = section_range(segment, name, start, start + size);
    return (Offsets){(const uint8_t *)block.data, block.length ? width : 0, 0};
}

/* One item's bounds in a section of offsets. */
static inline Bounds section_bounds(const Segment *segment, SectionName name, size_t index)
{
    return offsets_get(section_offsets_block(segment, name, index), index % OFFSETS_A_BLOCK);
}

/* Item `index` of `name`, whose bounds are in `offsets`. */
static inline Slice section_item(const Segment *segment, SectionName name, SectionName offsets,
                                 size_t index)
{
    Bounds bounds = section_bounds(segment, offsets, index);
    return section_range(segment, name, bounds.begin, bounds.end);
}

/* Copies item `index` of an array of items of `size` bytes, at most 64; zeros if it is damaged. */
static inline void section_copy(const Segment *segment, SectionName name, size_t index, void *item,
                                size_t size)
{
    memcpy(item, section_range(segment, name, index * size, (index + 1) * size).data, size);
}

/* In a section of offsets, the first item of [begin, end) that ends at or after `value`, or `end`.
 */
uint32_t section_search(const Segment *segment, SectionName name, uint32_t begin, uint32_t end,
                        uint64_t value);
