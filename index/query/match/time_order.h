/* Merges the hits of all segments in order of time. A segment is opened only when its stories are
 * next, and its memory is freed after its last hit. A first page therefore costs one segment, and a
 * long export needs little memory. */
#pragma once

#include "index/query/match/segment_selection.h"

/* Returns whether it wants more. If it reads the segment, it calls query_context_check_segment. */
typedef bool (*TimeOrderVisitor)(SegmentSelection *selected, uint32_t story, int64_t time,
                                 void *data);

/* Oldest first, hits of equal time come in order of their part and then of their story number. */
void time_order_visit(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                      bool newest_first, TimeOrderVisitor visit, void *data);
