/* An immutable index of stories from one UTC month, in memory or mapped from a file: the bytes are
 * the same (docs/format.md). Stories are numbered in time order, so a bucket is a range of numbers.
 *
 * Any thread may read a segment. Checksums are verified page by page as bytes are first read. A
 * read that meets damage returns something harmless and marks the segment, so whoever reads one
 * must call segment_is_intact afterwards, before using the result.
 *
 * dictionary.h has the terms and postings, story.h the text, identities.h the versions. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

/* The version of every file in a data directory. A build reads this version and all earlier ones.
 * docs/format.md says when to raise it. */
enum {
    FORMAT_VERSION = 2
};

typedef struct Segment Segment;

typedef struct {
    int64_t month_start; /* milliseconds since 1970, as are all times */
    int64_t first_time;
    int64_t last_time;
    uint64_t words;     /* tokens in all titles and bodies */
    uint32_t stories;   /* tombstones included; never 0 */
    uint32_t withdrawn; /* tombstones */
    uint32_t floating;  /* stories with RECORD_FLOATING */
    uint32_t forms;
    uint32_t terms;
    uint32_t stoppers;       /* see codes.h */
    uint32_t analyser_stamp; /* see analyser.h */
    uint32_t tone_version;   /* see segment_keeps_tones in story.h */
} SegmentInfo;

/* Reads only the header. Keeps a reference to `bytes`, which start on an 8-byte boundary. `name`
 * is for messages. Fails with ERROR_DAMAGED, or ERROR_FAILED for a newer format or analyser. */
Segment *segment_open(GBytes *bytes, const char *name, GError **error);
Segment *segment_ref(Segment *segment);
void segment_unref(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_unref)

const SegmentInfo *segment_info(const Segment *segment);
const char *segment_name(const Segment *segment);

/* Whether its terms were made by an older analyser, or with other tables from ICU, so that queries
 * must not read them. See rebuild.h. */
bool segment_is_outdated(const Segment *segment);

/* The whole file, borrowed. */
GBytes *segment_bytes(const Segment *segment);

/* The header's checksum. It covers all other checksums, so it identifies the segment's bytes. */
uint64_t segment_fingerprint(const Segment *segment);

/* Fails with ERROR_DAMAGED, naming the segment, if any read so far has met damage. */
bool segment_is_intact(const Segment *segment, GError **error);

/* Reads every page, then answers as segment_is_intact does. */
bool segment_verify(const Segment *segment, GError **error);

int64_t segment_time(const Segment *segment, uint32_t story);

/* The first story at or after `time`; the number of stories if there is none. */
uint32_t segment_first_at(const Segment *segment, int64_t time);

/* The first story of each UTC hour. Hour i begins at start + i hours, and holds the stories from
 * first[i] up to first[i + 1]. The values never fall, and run from 0 to the number of stories. */
typedef struct {
    int64_t start;
    uint32_t count;
    const uint32_t *first;
} SegmentHours;

SegmentHours segment_hours(const Segment *segment);
