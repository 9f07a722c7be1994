#include "index/segment/sections.h"

#include "index/segment/codes.h"

#include <stdalign.h>

static const alignas(SECTION_ALIGNMENT) char zeros[2 * CODES_PADDING];
const char *const section_nothing = zeros + CODES_PADDING;

/* What has been verified, and any damage, are a cache: they do not change what a segment holds. */
static Segment *mutable_segment(const Segment *segment)
{
    return (Segment *)segment;
}

void segment_mark_damaged(const Segment *segment, const char *damage)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&mutable_segment(segment)->damage, &none, damage);
}

void section_mark_too_short(const Segment *segment, SectionName name)
{
    if (format_header_length(name) < segment->header.preamble.header_length)
        segment_mark_damaged(segment, "a section is shorter than its contents require");
}

bool segment_verify_pages(const Segment *segment, size_t first, size_t last)
{
    size_t pages_offset = segment->header.pages_offset;
    const uint32_t *checksums = (const uint32_t *)(const void *)(segment->file + pages_offset);
    for (size_t page = first; page <= last; page++) {
        atomic_bool *verified = &mutable_segment(segment)->verified_pages[page];
        if (atomic_load_explicit(verified, memory_order_relaxed))
            continue;
        if (format_page_checksum(segment->file, &segment->header, page) != checksums[page]) {
            segment_mark_damaged(segment, "a page fails its checksum");
            return false;
        }
        atomic_store_explicit(verified, true, memory_order_relaxed);
    }
    return true;
}

Slice section_verify_whole(const Segment *segment, SectionName name)
{
    Slice whole = section_range(segment, name, 0, segment->header.sections[name].length);
    if (whole.data != section_nothing)
        atomic_fetch_or(&mutable_segment(segment)->verified_sections, UINT64_C(1) << name);
    return whole;
}

uint32_t section_search(const Segment *segment, SectionName name, uint32_t begin, uint32_t end,
                        uint64_t value)
{
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        if (section_bounds(segment, name, middle).end < value)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}
