#include "index/segment/format.h"

#include <time.h>
#include <xxhash.h>

uint32_t format_page_checksum(const char *file, const SegmentHeader *header, size_t page)
{
    size_t begin = MAX(page * SEGMENT_PAGE_BYTES, header->preamble.header_length);
    size_t end = MIN((page + 1) * SEGMENT_PAGE_BYTES, header->pages_offset);
    return (uint32_t)XXH3_64bits(file + begin, end - begin);
}

uint64_t format_header_checksum(const char *file, size_t header_length)
{
    size_t from = offsetof(SegmentPreamble, version);
    return XXH3_64bits(file + from, header_length - from);
}

void format_sign(char *file)
{
    SegmentHeader *header = (SegmentHeader *)(void *)file;
    uint32_t *checksums = (uint32_t *)(void *)(file + header->pages_offset);
    size_t count = format_page_count(header->pages_offset);
    for (size_t page = 0; page < count; page++)
        checksums[page] = format_page_checksum(file, header, page);
    header->pages_checksum = XXH3_64bits(checksums, count * sizeof *checksums);
    header->preamble.checksum = format_header_checksum(file, header->preamble.header_length);
}

Month format_month_of(int64_t time)
{
    time_t seconds = time / SEGMENT_SECOND_MS - (time % SEGMENT_SECOND_MS < 0);
    struct tm date;
    gmtime_r(&seconds, &date);
    struct tm start = {.tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = 1};
    struct tm end = {.tm_year = date.tm_year, .tm_mon = date.tm_mon + 1, .tm_mday = 1};
    return (Month){(int64_t)timegm(&start) * SEGMENT_SECOND_MS,
                   (int64_t)timegm(&end) * SEGMENT_SECOND_MS};
}
