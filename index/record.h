/* A story as it enters the index. Every slice is valid UTF-8, and is borrowed for one call. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

typedef struct {
    uint64_t high;
    uint64_t low;
} Identity;

static inline int identity_compare(Identity a, Identity b)
{
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}

typedef enum {
    RECORD_WITHDRAWN = 1 << 0,  /* a tombstone: only its time and RecordVersion are kept */
    RECORD_STREAMED = 1 << 1,   /* it came live, not from an archive */
    RECORD_FLOATING = 1 << 2,   /* its identity omits the time, so versions may lie in any month */
    RECORD_KEEP_FIRST = 1 << 3, /* it does not replace an earlier arrival */
} RecordFlags;

/* A segment keeps only these bits of `content`, so one edit in 2.8e14 is mistaken for a repeat. */
#define RECORD_CONTENT_BITS ((UINT64_C(1) << 48) - 1)

/* The fields that decide which of two records with the same identity is kept. */
typedef struct {
    Identity identity;
    uint64_t content; /* equal for a record that arrives twice */
    int64_t updated;  /* milliseconds since 1970; 0 if the feed does not say, never negative */
    uint8_t flags;    /* RecordFlags */
} RecordVersion;

/* A filterable field that matches by whole value: the source or a tag. A name may repeat. */
typedef struct {
    Slice name; /* lower case, without control characters */
    Slice value;
} Label;

#define LABEL_SOURCE "source"

/* A frame is the record's JSON, in which the contents of any string that equals the title, body,
 * URL or one of the first labels may be replaced by one of these bytes, so that the text is kept
 * once; likewise the story's own time at the start of a string. Valid JSON never holds them raw. */
enum {
    /* Followed by `START,LENGTH;` in decimal, it stands for those bytes of the body. It is NUL, so
     * a frame is not a C string. */
    FRAME_BODY_PART = 0,
    FRAME_TITLE = 1,
    FRAME_BODY = 2,
    FRAME_URL = 3,
    FRAME_DATE = 4,  /* 2023-10-01, in UTC */
    FRAME_CLOCK = 5, /* 09:10:53 */
    FRAME_LABEL = 6, /* the first label's value; 7 and 8 are the second's and the third's */
    FRAME_LAST = 8,
};

/* Where the date and the clock time lie in the text that calendar_format writes. */
enum {
    FRAME_DATE_LENGTH = 10,
    FRAME_CLOCK_OFFSET = 11,
    FRAME_CLOCK_LENGTH = 8,
};

typedef struct {
    int64_t time; /* milliseconds since 1970, UTC */
    RecordVersion version;
    Slice title; /* title and body as they came, markup included */
    Slice body;
    Slice url;
    Slice frame; /* on one line */
    const Label *labels;
    size_t label_count;
    uint32_t weight; /* occurrences, for a row of n-gram counts; 0 for a story */
} Record;
