#include "index/segment/sections.h"

#include "index/segment/codes.h"

#include <stdalign.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A read is taken for part of a scan, in either direction, if SCANNED_PAGES_MIN of the
     * NEARBY_PAGES on each side have been read. Readahead then beats waiting for page after page.
     */
    NEARBY_PAGES = 32,
    SCANNED_PAGES_MIN = 4,
    READAHEAD_BYTES = 512 << 10,
    /* Many ranges at once are left to readahead if they need one page in DENSE_PAGE_SHARE. */
    DENSE_RANGES_MIN = 32,
    DENSE_PAGE_SHARE = 2,
};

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

void file_request(const char *file, size_t size, Bounds range)
{
    /* One read brings in all of a small file, and there may be thousands of them. */
    if (size <= READAHEAD_BYTES || range.begin == range.end)
        return;
    size_t into_page = (uintptr_t)(file + range.begin) % (size_t)getpagesize();
    madvise((void *)(file + range.begin - into_page), into_page + range.end - range.begin,
            MADV_WILLNEED);
}

static bool range_is_verified(const Segment *segment, const Section *section, Bounds range)
{
    size_t first = (section->offset + range.begin) / SEGMENT_PAGE_BYTES;
    size_t last = (section->offset + range.end) / SEGMENT_PAGE_BYTES;
    while (first <= last &&
           atomic_load_explicit(&segment->verified_pages[first], memory_order_relaxed))
        first++;
    return first > last;
}

static bool is_in_scan(const Segment *segment, const Section *section, Bounds range)
{
    size_t page = (section->offset + range.begin) / SEGMENT_PAGE_BYTES;
    size_t first = MAX(section->offset / SEGMENT_PAGE_BYTES + NEARBY_PAGES, page) - NEARBY_PAGES;
    size_t last =
        MIN((section->offset + section->length) / SEGMENT_PAGE_BYTES, page + NEARBY_PAGES);
    size_t verified = 0;
    for (size_t nearby = first; nearby <= last; nearby++)
        verified += atomic_load_explicit(&segment->verified_pages[nearby], memory_order_relaxed);
    return verified >= SCANNED_PAGES_MIN;
}

static void request_range(const Segment *segment, const Section *section, Bounds range)
{
    /* Vector code loads a little on either side of what it reads. */
    file_request(segment->file, g_bytes_get_size(segment->bytes),
                 (Bounds){section->offset + range.begin - CODES_PADDING,
                          section->offset + range.end + CODES_PADDING});
}

static bool are_dense(const Bounds *ranges, size_t count)
{
    if (count < DENSE_RANGES_MIN)
        return false;
    uint64_t needed = 0;
    for (size_t i = 1; i < count; i++)
        needed += MIN(ranges[i].end - ranges[i - 1].end,
                      ranges[i].end - ranges[i].begin + SEGMENT_PAGE_BYTES);
    return needed * DENSE_PAGE_SHARE > ranges[count - 1].end - ranges[0].end;
}

/* All requests are made before any page is touched, so that the disk serves them together. Ranges
 * with less than a page between them need no page of their own there, and so share a request. */
static void request_ranges(const Segment *segment, const Section *section, const Bounds *ranges,
                           size_t count)
{
    Bounds run = {0};
    bool is_open = false;
    for (const Bounds *range = ranges; range < ranges + count; range++) {
        if (range_is_verified(segment, section, *range))
            continue;
        bool joins = is_open && range->begin - run.end < SEGMENT_PAGE_BYTES;
        if (is_open && !joins)
            request_range(segment, section, run);
        run = (Bounds){joins ? run.begin : range->begin, range->end};
        is_open = true;
    }
    if (is_open)
        request_range(segment, section, run);
}

bool section_fetch(const Segment *segment, SectionName name, const Bounds *ranges, size_t count)
{
    const Section *section = &segment->header.sections[name];
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].begin > ranges[i].end || ranges[i].end > section->length) {
            section_mark_too_short(segment, name);
            return false;
        }
    }
    if (count == 1 && range_is_verified(segment, section, ranges[0]))
        return true;
    if (count == 1 ? !is_in_scan(segment, section, ranges[0]) : !are_dense(ranges, count))
        request_ranges(segment, section, ranges, count);
    else if (section->length < READAHEAD_BYTES) /* readahead would run on into other sections */
        request_range(segment, section, (Bounds){0, section->length});
    for (size_t i = 0; i < count; i++)
        if (!segment_verify_pages(segment, (section->offset + ranges[i].begin) / SEGMENT_PAGE_BYTES,
                                  (section->offset + ranges[i].end) / SEGMENT_PAGE_BYTES))
            return false;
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
