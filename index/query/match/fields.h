/* The source and the tags that stories have. */
#pragma once

#include "index/query/match/segment_selection.h"

/* The terms of one field's values. */
TermRange field_values(const Segment *segment, Slice name);

/* Fails the evaluation if the snapshot has stories, none has this field, and it is not one that
 * every feed may have. */
void field_check(QueryContext *context, const Snapshot *snapshot, Slice name);
