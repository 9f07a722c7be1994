/* A segment's identities in sorted order, behind a Bloom filter. An identity that arrived several
 * times before the segment was sealed is listed once for each time. */
#pragma once

#include "index/record.h"
#include "index/segment/segment.h"

/* A story's RecordFlags. */
uint16_t story_flags(const Segment *segment, uint32_t story);

/* A story's RecordVersion, except for the identity, which is left zero. */
RecordVersion story_version(const Segment *segment, uint32_t story);
uint64_t story_alias(const Segment *segment, uint32_t story);

/* Whether any story has an alias, and whether any has RECORD_FORMAT1_KEY. */
bool segment_has_aliases(const Segment *segment);
bool segment_has_format1_keys(const Segment *segment);

/* An identity's rank is its position in identity_compare's order. There is one for each story. */
Identity identities_at(const Segment *segment, uint32_t rank);
uint32_t identities_story(const Segment *segment, uint32_t rank);
RecordVersion identities_version(const Segment *segment, uint32_t rank);

/* The rank of each story, in a new array to g_free. */
uint32_t *identities_ranks(const Segment *segment);

#define RANK_NONE UINT32_MAX

/* The first rank with this identity, or RANK_NONE. */
uint32_t identities_find(const Segment *segment, Identity identity);
