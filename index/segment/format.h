/* The layout of a segment, for its writer and readers only. docs/format.md explains it. */
#pragma once

#include "index/segment/segment.h"

#include <assert.h>
#include <stddef.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "segments are read in place");

/* The tone_version of a segment that format 1 scored without a lexicon. */
#define FORMAT_1_BUILT_IN_TONE UINT32_C(0xd3eb57b7)

#define SEGMENT_MAGIC "TIDINGS\x1a"

enum {
    SEGMENT_PAGE_BYTES = 4096,
    SEGMENT_SECOND_MS = 1000,
    SEGMENT_HOUR_MS = 3600 * SEGMENT_SECOND_MS,
    SEGMENT_HOURS_MAX = 31 * 24,
    SECTION_ALIGNMENT = 8,
    SECTIONS_MAX = 256, /* in any version, so that the header ends within the first page */
};

/* Files identify a section by its number here, so a new one goes last and none is ever removed. */
typedef enum {
    SECTION_HOURS,
    SECTION_FORMAT1_HOUR_GUIDE,
    SECTION_TERM_KEYS,
    SECTION_TERM_OFFSETS,
    SECTION_TERM_TEXT,
    SECTION_POSTING_OFFSETS,
    SECTION_TERM_FORM_OFFSETS,
    SECTION_TERM_FORMS,
    SECTION_FORM_FLAGS,
    SECTION_FORM_PLACES,
    SECTION_FORM_TERMS,
    SECTION_FORM_TEXT,
    SECTION_CODES,
    SECTION_CODE_OFFSETS,
    SECTION_LABEL_LENGTHS,
    SECTION_TITLE_LENGTHS,
    SECTION_SENTENCE_COUNTS,
    SECTION_WORD_COUNTS,
    SECTION_FORMAT1_PAIR_OFFSETS,
    SECTION_FORMAT1_PAIRS,
    SECTION_POSTINGS,
    SECTION_FRAME_DICTIONARY,
    SECTION_FRAMES,
    SECTION_FRAME_OFFSETS,
    SECTION_FRAME_STORIES,
    SECTION_TIMES,
    SECTION_WEIGHTS,
    SECTION_FLAGS,
    SECTION_UPDATED,
    SECTION_CONTENTS,
    SECTION_IDENTITIES,
    SECTION_IDENTITY_STORIES,
    SECTION_IDENTITY_FILTER,
    SECTION_ALIASES,
    SECTION_STREAMS,
    SECTION_STORY_STREAMS,
    SECTION_LINES,
    SECTION_FORMAT1_KEYS,
    SECTION_COLLOCATION_KEYS,
    SECTION_COLLOCATION_OFFSETS,
    SECTION_COLLOCATION_POSTINGS,
    SECTION_USUAL_FRAME,
    SECTION_LINE_TREND,
    SECTION_IDENTITY_PREFIXES,
    SECTION_COUNT,
} SectionName;

typedef struct {
    uint32_t offset;
    uint32_t length;
    uint32_t width; /* of a column's numbers, or of the quarters in postings */
} Section;

/* The preamble is the same in every version, so that a newer file can be told from a damaged
 * one. */
typedef struct {
    char magic[sizeof SEGMENT_MAGIC - 1];
    uint64_t checksum; /* of the rest of the header */
    uint32_t version;
    uint32_t header_length;
} SegmentPreamble;

/* A file's directory may have fewer or more sections than this build knows. Its length follows from
 * the preamble's header_length. */
typedef struct {
    SegmentPreamble preamble;
    SegmentInfo info;
    uint64_t pages_checksum; /* of the page checksums */
    uint32_t frame_blocks;
    uint32_t time_unit;    /* of SECTION_TIMES, in milliseconds */
    uint32_t pages_offset; /* where the sections and their padding end, and the checksums begin */
    Section sections[SECTION_COUNT];
} SegmentHeader;

static_assert(offsetof(SegmentHeader, sections) == sizeof(SegmentPreamble) + sizeof(SegmentInfo) +
                                                       sizeof(uint64_t) + 3 * sizeof(uint32_t),
              "the header has no padding");

static inline size_t format_header_length(size_t sections)
{
    return offsetof(SegmentHeader, sections) + sections * sizeof(Section);
}

static inline size_t format_page_count(size_t pages_offset)
{
    return (pages_offset + SEGMENT_PAGE_BYTES - 1) / SEGMENT_PAGE_BYTES;
}

uint32_t format_page_checksum(const char *file, const SegmentHeader *header, size_t page);
uint64_t format_header_checksum(const char *file, size_t header_length);

/* Fills in the header's checksums and the page checksums, for which the file has room. */
void format_sign(char *file);

/* The first instant of the UTC month that holds `time`, and of the next. */
typedef struct {
    int64_t start;
    int64_t end;
} Month;

Month format_month_of(int64_t time);

/* The start and the number of the hours that a segment spans. `first` is left NULL. */
static inline SegmentHours format_hours_of(const SegmentInfo *info)
{
    int64_t start = info->first_time - (info->first_time - info->month_start) % SEGMENT_HOUR_MS;
    return (SegmentHours){start, (uint32_t)((info->last_time - start) / SEGMENT_HOUR_MS) + 1, NULL};
}

/* A story's line is `first`, plus `step` times its number, plus its value in SECTION_LINES. The sum
 * wraps around. */
typedef struct {
    uint64_t first;
    uint64_t step;
} LineTrend;

/* An identity without its first IDENTITY_PREFIX_BITS, which are in SECTION_IDENTITY_PREFIXES. */
typedef struct __attribute__((packed)) {
    uint32_t high;
    uint64_t low;
} IdentityRest;

enum {
    IDENTITY_PREFIX_BITS = 32
};

enum {
    COLLOCATION_TERM_BITS = 32
};

static inline uint64_t collocation_key(uint32_t first_term, uint32_t second_term)
{
    return (uint64_t)first_term << COLLOCATION_TERM_BITS | second_term;
}

/* A varint has seven bits in each byte, lowest first. A byte's high bit says that more follow. */
enum {
    VARINT_BYTES_MAX = 5,
    VARINT_BITS = 7,
    VARINT_MORE = 0x80
};

static inline size_t varint_write(uint32_t value, char *out)
{
    size_t length = 0;
    for (; value >= VARINT_MORE; value >>= VARINT_BITS)
        out[length++] = (char)(value | VARINT_MORE);
    out[length++] = (char)value;
    return length;
}

/* Takes the number off the front of `bytes`. */
static inline uint32_t varint_read(Slice *bytes)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < VARINT_BYTES_MAX && bytes->length; i++) {
        uint8_t byte = (uint8_t)*bytes->data++;
        bytes->length--;
        value |= (uint32_t)(byte & (VARINT_MORE - 1)) << (i * VARINT_BITS);
        if (byte < VARINT_MORE)
            break;
    }
    return value;
}
