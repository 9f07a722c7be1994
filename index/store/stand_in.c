#include "index/store/stand_in.h"

#include "base/error.h"
#include "index/segment/sections.h"
#include "index/store/disk.h"
#include "index/text/analyser.h"

#define DAMAGED " is damaged: "

enum {
    EMPTY_SECTION_OFFSET = 128 /* readers may look a little before and after a section */
};

/* Why the file cannot be opened, without its name; NULL for a file from a newer release. */
static const char *damage_of(const char *path, const GError *cause)
{
    g_autofree char *damaged = g_strconcat(path, DAMAGED, NULL);
    g_autofree char *unreadable = g_strconcat("cannot read ", path, ": ", NULL);
    if (cause->code == ERROR_NOT_FOUND)
        return "the file is missing";
    if (g_str_has_prefix(cause->message, damaged))
        return g_intern_string(cause->message + strlen(damaged));
    if (!g_str_has_prefix(cause->message, unreadable))
        return NULL;
    g_autofree char *text =
        g_strconcat("it cannot be read: ", cause->message + strlen(unreadable), NULL);
    return g_intern_string(text);
}

static bool is_possible(const SegmentSummary *summary)
{
    return summary->file.month == layout_month_of(summary->first_time) &&
           summary->file.month <= summary->first_time &&
           summary->first_time <= summary->last_time &&
           summary->last_time < format_month_of(summary->file.month).end && summary->stories > 0 &&
           summary->bytes >= sizeof(SegmentHeader) && summary->bytes <= UINT32_MAX &&
           summary->stories <= summary->bytes / sizeof(Identity);
}

static SegmentHeader empty_header(const SegmentSummary *summary)
{
    SegmentHeader header = {
        .preamble.checksum = summary->fingerprint,
        .info = {.month_start = summary->file.month,
                 .first_time = summary->first_time,
                 .last_time = summary->last_time,
                 .stories = summary->stories,
                 .stoppers = 1,
                 .analyser_stamp = analyser_stamp()},
        .time_unit = 1,
        .pages_offset = 2 * EMPTY_SECTION_OFFSET,
    };
    for (size_t i = 0; i < SECTION_COUNT; i++)
        header.sections[i].offset = EMPTY_SECTION_OFFSET;
    return header;
}

Segment *stand_in_new(const char *path, const SegmentSummary *summary, const GError *cause,
                      GError **error)
{
    const char *damage = damage_of(path, cause);
    GBytes *zeros = damage && is_possible(summary) ? disk_map_zeros(summary->bytes) : NULL;
    if (!zeros) {
        g_propagate_error(error, g_error_copy(cause));
        return NULL;
    }
    SegmentHeader header = empty_header(summary);
    Segment *segment = g_malloc0(sizeof *segment + format_page_count(header.pages_offset));
    segment->header = header;
    segment->file = g_bytes_get_data(zeros, NULL);
    segment->bytes = zeros;
    segment->name = g_strdup(path);
    segment->references = 1;
    pthread_mutex_init(&segment->rebuilding, NULL);
    segment_mark_damaged(segment, damage);
    return segment;
}

bool segment_is_stand_in(const Segment *segment)
{
    return segment->header.preamble.header_length == 0;
}
