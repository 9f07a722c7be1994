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

/* Segments and record batches store these values. docs/identity.md has the rule that they serve. */
typedef enum {
    RECORD_WITHDRAWN = 1 << 0,  /* a tombstone: only its time, RecordVersion and sketch are kept */
    RECORD_STREAMED = 1 << 1,   /* it came live, not from an archive */
    RECORD_FLOATING = 1 << 2,   /* its identity omits the time, so versions may lie in any month */
    RECORD_KEEP_FIRST = 1 << 3, /* it does not replace an earlier arrival */
    RECORD_GUID = 1 << 4,       /* its identity is a guid, which unrelated stories may share */
    RECORD_ROW_NUMBER = 1 << 5, /* its alias is of a small number, which may only count rows */
    RECORD_TRUSTED = 1 << 6,    /* its key or id is known to be unique, so no text is compared */
    /* With RECORD_WITHDRAWN: this tombstone withdraws nothing, but remembers a replaced version. */
    RECORD_SUPERSEDED = 1 << 7,
    RECORD_KEEPS_TITLE = 1 << 8,  /* its title only stands for that of the story that it replaces */
    RECORD_KEEPS_BODY = 1 << 9,   /* and likewise its body */
    RECORD_FORMAT1_KEY = 1 << 10, /* its identity is from format 1: see store/format1_keys.h */
    RECORD_OTHER_ID = 1 << 11,    /* the story that format 1 stored under it has a different id */
} RecordFlags;

enum {
    RECORD_KEEPS_TEXT = RECORD_KEEPS_TITLE | RECORD_KEEPS_BODY
};

/* A segment keeps only these bits of `content`, so one edit in 2.8e14 is mistaken for a repeat. */
#define RECORD_CONTENT_BITS ((UINT64_C(1) << 48) - 1)

/* An alias has only these bits. It is compared only among the stories of one time. */
#define RECORD_ALIAS_BITS ((UINT64_C(1) << 48) - 1)

/* The fields that find the other versions of a record's story, and decide which is kept. */
typedef struct {
    Identity identity;
    uint64_t content; /* equal for a record that arrives twice */
    int64_t updated;  /* milliseconds since 1970; 0 if the feed does not say, never negative */
    uint16_t flags;   /* RecordFlags */
    uint64_t alias;   /* a second key: the hash of its source, time and `id`; 0 if it has no id */
    uint64_t stream;  /* names the file or partition whose order it is part of; 0 if unknown */
    uint64_t line;    /* its place in that file; 0 for a live record */
} RecordVersion;

/* Returns an alias that only records of this identity can share. 0 stays 0. */
static inline uint64_t alias_within(uint64_t alias, Identity identity)
{
    return alias ? ((alias ^ identity.low) & RECORD_ALIAS_BITS) ?: 1 : 0;
}

/* Whether a format 1 release decoded it, so that it has no alias, stream or sketch. */
static inline bool version_is_from_format1(const RecordVersion *version)
{
    return version->flags & RECORD_FORMAT1_KEY && !version->stream;
}

/* What a format 1 release would have stored a record under. */
typedef struct {
    bool floating;
    Identity identity;
    Identity untracked; /* the same, had its URL come without tracking parameters */
    int64_t time;
    Slice id_name; /* the record's `id` field, if it has one */
    Slice id;
} Format1Key;

typedef struct Record Record;

/* Few directories need a record's Format1Key, so the decoder works it out only when it is asked. */
typedef struct {
    /* NULL for an n-gram, and once the record has left the decoder's call of its sink. */
    Format1Key (*read)(const Record *record);
    void *decoder;
    const void *object;
} Format1Source;

/* Where a record came from, for messages. It reads as `name` and then `number`: "news[3]@" and 17.
 */
typedef struct {
    const char *name; /* may be NULL */
    uint64_t number;
} RecordOrigin;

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

struct Record {
    int64_t time; /* milliseconds since 1970, UTC */
    RecordVersion version;
    Slice title; /* title and body as they came, markup included */
    Slice body;
    Slice url;
    Slice frame; /* on one line */
    const Label *labels;
    size_t label_count;
    uint32_t weight; /* occurrences, for a row of n-gram counts; 0 for a story */
    /* Equal for all records that may be versions of one story, so it picks the shard of a cluster.
     * 0 stands for the low word of the identity. */
    uint64_t shard_key;
    Format1Source format1;
    RecordOrigin origin;
};
