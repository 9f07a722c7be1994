#include "index/segment/segment.h"

#include "base/error.h"
#include "index/limits.h"
#include "index/record.h"
#include "index/segment/codes.h"
#include "index/segment/sections.h"
#include "index/text/analyser.h"

/* About 30,000 years. Arithmetic on times beyond this might overflow. */
#define TIME_MAGNITUDE_MAX INT64_C(1000000000000000)

static const char *preamble_fault(const char *file, size_t size)
{
    const SegmentPreamble *preamble = (const SegmentPreamble *)(const void *)file;
    if (size < sizeof *preamble)
        return "it is cut short";
    if (memcmp(preamble->magic, SEGMENT_MAGIC, sizeof preamble->magic) != 0)
        return "it does not begin as a segment does";
    if (preamble->header_length < sizeof *preamble || preamble->header_length > size ||
        preamble->checksum != format_header_checksum(file, preamble->header_length))
        return "its header fails its checksum";
    return NULL;
}

static bool times_are_possible(const SegmentInfo *info)
{
    if (info->month_start < -TIME_MAGNITUDE_MAX || info->month_start > TIME_MAGNITUDE_MAX)
        return false;
    return info->month_start % SEGMENT_HOUR_MS == 0 && info->month_start <= info->first_time &&
           info->first_time <= info->last_time &&
           info->last_time < info->month_start + (int64_t)SEGMENT_HOURS_MAX * SEGMENT_HOUR_MS;
}

/* Callers allocate memory by these counts, so each must be bounded by the file's real size. */
static bool counts_are_possible(const SegmentHeader *header)
{
    const SegmentInfo *info = &header->info;
    return info->stories > 0 &&
           header->sections[SECTION_IDENTITIES].length >= info->stories * sizeof(uint64_t) &&
           info->withdrawn <= info->stories && info->floating <= info->stories &&
           info->forms <= LIMIT_SEGMENT_FORMS && info->terms <= info->forms &&
           info->forms == header->sections[SECTION_FORM_FLAGS].length && info->stoppers > 0 &&
           info->stoppers < CODE_BYTE_VALUES && info->forms <= codes_capacity(info->stoppers);
}

static bool section_is_inside(const Section *section, const SegmentHeader *header)
{
    return section->offset >= header->preamble.header_length &&
           section->offset % SECTION_ALIGNMENT == 0 && section->width <= COLUMN_WIDTH_MAX &&
           (uint64_t)section->offset + section->length + CODES_PADDING <= header->pages_offset;
}

/* Copies the header of a file whose preamble is intact, and returns what is wrong with it, or NULL.
 * Sections that this build does not know are ignored. Those that the file lacks become empty ones,
 * placed in the padding that follows the last section. */
static const char *read_header(const char *file, size_t size, SegmentHeader *header)
{
    size_t length = ((const SegmentPreamble *)(const void *)file)->header_length;
    size_t listed = (length - format_header_length(0)) / sizeof(Section);
    if (listed > SECTIONS_MAX || length != format_header_length(listed))
        return "its header has an impossible length";
    memcpy(header, file, format_header_length(MIN(listed, SECTION_COUNT)));
    if (header->pages_offset % SECTION_ALIGNMENT ||
        size != header->pages_offset + format_page_count(header->pages_offset) * sizeof(uint32_t))
        return "its length is not the one that was written";
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (i >= listed)
            header->sections[i] = (Section){.offset = header->pages_offset - CODES_PADDING};
        if (!section_is_inside(&header->sections[i], header))
            return "a section lies outside the file";
    }
    bool has_unit = header->time_unit == 1 || header->time_unit == SEGMENT_SECOND_MS;
    if (!has_unit || !times_are_possible(&header->info) || !counts_are_possible(header))
        return "its header contradicts itself";
    return NULL;
}

static bool is_known_version(const char *name, const char *what, uint32_t version, uint32_t newest,
                             GError **error)
{
    return version <= newest ||
           FAIL(error, ERROR_FAILED,
                "%s has %s version %u, and this Tidings reads up to %u: upgrade it", name, what,
                version, newest);
}

static bool report_damage(const char *name, const char *damage, GError **error)
{
    if (damage)
        g_set_error(error, TIDINGS_ERROR, ERROR_DAMAGED, "%s is damaged: %s", name, damage);
    return !damage;
}

Segment *segment_open(GBytes *bytes, const char *name, GError **error)
{
    size_t size = 0;
    const char *file = g_bytes_get_data(bytes, &size);
    file_request(file, size, (Bounds){0, MIN(size, SEGMENT_PAGE_BYTES)});
    if (!report_damage(name, preamble_fault(file, size), error))
        return NULL;
    uint32_t version = ((const SegmentPreamble *)(const void *)file)->version;
    SegmentHeader header = {0};
    if (!is_known_version(name, "format", version, FORMAT_VERSION, error) ||
        !report_damage(name, read_header(file, size, &header), error) ||
        !is_known_version(name, "analyser", analyser_version_of(header.info.analyser_stamp),
                          ANALYSER_VERSION, error))
        return NULL;

    file_request(file, size, (Bounds){header.pages_offset, size});
    Segment *segment = g_malloc0(sizeof *segment + format_page_count(header.pages_offset));
    segment->header = header;
    segment->file = file;
    segment->bytes = g_bytes_ref(bytes);
    segment->name = g_strdup(name);
    segment->references = 1;
    segment->is_outdated = header.info.analyser_stamp != analyser_stamp();
    pthread_mutex_init(&segment->rebuilding, NULL);
    return segment;
}

Segment *segment_ref(Segment *segment)
{
    atomic_fetch_add(&segment->references, 1);
    return segment;
}

void segment_unref(Segment *segment)
{
    if (atomic_fetch_sub(&segment->references, 1) > 1)
        return;
    if (segment->rebuilt)
        g_ptr_array_unref(segment->rebuilt);
    pthread_mutex_destroy(&segment->rebuilding);
    ZSTD_freeDDict(segment->frame_dictionary);
    g_bytes_unref(segment->bytes);
    g_free(segment->name);
    g_free(segment);
}

const SegmentInfo *segment_info(const Segment *segment)
{
    return &segment->header.info;
}

const char *segment_name(const Segment *segment)
{
    return segment->name;
}

bool segment_is_outdated(const Segment *segment)
{
    return segment->is_outdated;
}

GBytes *segment_bytes(const Segment *segment)
{
    return segment->bytes;
}

uint64_t segment_fingerprint(const Segment *segment)
{
    return segment->header.preamble.checksum;
}

bool segment_is_intact(const Segment *segment, GError **error)
{
    /* A query that was given this segment has read its rebuilt copy, if it has one. */
    const GPtrArray *rebuilt = atomic_load(&segment->rebuilt);
    return report_damage(segment->name, atomic_load(&segment->damage), error) &&
           (!rebuilt || segment_is_intact(rebuilt->pdata[0], error));
}

bool segment_verify(const Segment *segment, GError **error)
{
    /* A page that passed when it was first read may have been damaged since. */
    size_t count = format_page_count(segment->header.pages_offset);
    for (size_t page = 0; page < count; page++)
        atomic_store_explicit(&((Segment *)segment)->verified_pages[page], false,
                              memory_order_relaxed);
    segment_verify_pages(segment, 0, count - 1);
    if (preamble_fault(segment->file, g_bytes_get_size(segment->bytes)))
        segment_mark_damaged(segment, "its header fails its checksum");
    return segment_is_intact(segment, error);
}

int64_t segment_time(const Segment *segment, uint32_t story)
{
    const SegmentInfo *info = segment_info(segment);
    uint32_t units = (uint32_t)section_bounds(segment, SECTION_TIMES, story).end;
    int64_t time = info->first_time + (int64_t)units * segment->header.time_unit;
    return MIN(time, info->last_time);
}

uint32_t segment_first_at(const Segment *segment, int64_t time)
{
    const SegmentInfo *info = segment_info(segment);
    if (time <= info->first_time)
        return 0;
    if (time > info->last_time)
        return info->stories;
    SegmentHours hours = segment_hours(segment);
    int64_t hour = MIN((time - hours.start) / SEGMENT_HOUR_MS, hours.count - 1);
    if (time == hours.start + hour * SEGMENT_HOUR_MS)
        return hours.first[hour];
    uint32_t unit = segment->header.time_unit;
    return section_search(segment, SECTION_TIMES, hours.first[hour], hours.first[hour + 1],
                          ((uint64_t)(time - info->first_time) + unit - 1) / unit);
}

static bool hours_rise(SegmentHours hours, uint32_t stories)
{
    bool rise = hours.first[0] == 0 && hours.first[hours.count] == stories;
    for (uint32_t i = 0; i < hours.count; i++)
        rise &= hours.first[i] <= hours.first[i + 1];
    return rise;
}

SegmentHours segment_hours(const Segment *segment)
{
    static const uint32_t no_stories[SEGMENT_HOURS_MAX + 1];
    const SegmentInfo *info = segment_info(segment);
    Slice table = section_whole(segment, SECTION_HOURS);
    SegmentHours hours = format_hours_of(info);
    hours.first = (const uint32_t *)(const void *)table.data;
    if (atomic_load_explicit(&segment->hours_checked, memory_order_relaxed))
        return hours;
    if (table.length == (hours.count + 1) * sizeof(uint32_t) && hours_rise(hours, info->stories)) {
        atomic_store(&((Segment *)segment)->hours_checked, true);
    } else {
        segment_mark_damaged(segment, "its table of hours is out of order");
        hours.first = no_stories;
    }
    return hours;
}
