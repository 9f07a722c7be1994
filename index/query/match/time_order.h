/* The hits of all segments, merged in order of time. A segment is opened only once its stories are
 * due, and let go after its last, so a first page costs one segment and a long export little
 * memory. */
#pragma once

#include "index/query/match/segment_selection.h"

/* Returns whether it wants more. It vouches for the segment if it reads it. */
typedef bool (*TimeOrderVisitor)(SegmentSelection *selected, uint32_t story, int64_t time,
                                 void *data);

void time_order_visit(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                      bool newest_first, TimeOrderVisitor visit, void *data);
