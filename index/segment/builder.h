/* Builds segments, either from records or by merging other segments. */
#pragma once

#include "index/record.h"
#include "index/segment/segment.h"
#include "index/segment/sketch.h"

/* Analyses records as they are added. One thread uses it at a time. Keep it between seals: it
 * remembers spellings and reuses its memory. */
typedef struct SegmentBuilder SegmentBuilder;

SegmentBuilder *segment_builder_new(void);
void segment_builder_free(SegmentBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SegmentBuilder, segment_builder_free)

/* `arrival` is the caller's number for the record. It orders stories of equal time and comes back
 * with the segment. The record is within limits.h, and the builder is not full. */
void segment_builder_add(SegmentBuilder *builder, const Record *record, uint64_t arrival);

/* The same for a tombstone whose text is no longer at hand. `sketch` has its samples. */
void segment_builder_add_tombstone(SegmentBuilder *builder, int64_t time,
                                   const RecordVersion *version, const Sketch *sketch,
                                   uint64_t arrival);

size_t segment_builder_count(const SegmentBuilder *builder);

/* Bytes that the records added since the last seal take up. Sealing needs as much again. */
size_t segment_builder_memory(const SegmentBuilder *builder);

/* Whether it must be sealed before the next record, which might exceed a segment's limits. */
bool segment_builder_is_full(const SegmentBuilder *builder);

typedef struct {
    Segment *segment;
    uint64_t *arrivals; /* each story's arrival number */
} SealedSegment;

/* An empty array of SealedSegment, which owns what they point to. */
GArray *sealed_segments_new(void);

/* Empties the builder into a new array of SealedSegment, one for each month, oldest first. The
 * array owns what they point to. */
GArray *segment_builder_seal(SegmentBuilder *builder);

typedef struct {
    Segment *segment;
    const uint64_t *dropped; /* a bitmap of the stories to leave out, or NULL */
} MergeInput;

/* A merged story's arrival is its input's index, shifted left by this, plus its number there. */
enum {
    MERGE_INPUT_SHIFT = 32
};

/* Joins segments of one month, whose forms add up to at most LIMIT_SEGMENT_FORMS, without analysing
 * their text again. Returns an array of one SealedSegment, or of none if every story was dropped.
 * Fails if an input is damaged or outdated. */
GArray *segment_merge(const MergeInput *inputs, size_t count, GError **error);

/* Returns a new segment of a few stories, in time that does not depend on how many others there
 * are. `stories` has at least one number, and they rise. The segment is not outdated. An excerpt is
 * for showing its stories, and lacks their identities. Fails if the segment is damaged. */
Segment *segment_excerpt(const Segment *segment, const uint32_t *stories, size_t count,
                         GError **error);
