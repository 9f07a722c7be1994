/* A segment's identities in sorted order, behind a filter. One that arrived more than once before
 * the segment was sealed stands there more than once. */
#pragma once

#include "index/record.h"
#include "index/segment/segment.h"

/* A story's RecordFlags. */
uint8_t story_flags(const Segment *segment, uint32_t story);

/* There is a rank for each story, in identity_compare's order. */
Identity identities_at(const Segment *segment, uint32_t rank);
uint32_t identities_story(const Segment *segment, uint32_t rank);
RecordVersion identities_version(const Segment *segment, uint32_t rank);

/* The rank of each story, in a new array to g_free. */
uint32_t *identities_ranks(const Segment *segment);

#define RANK_NONE UINT32_MAX

/* The first rank with this identity, or RANK_NONE. */
uint32_t identities_find(const Segment *segment, Identity identity);
