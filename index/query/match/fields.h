/* The source and the tags that stories have. */
#pragma once

#include "index/query/parse/tree.h"
#include "index/query/support/context_internal.h"
#include "index/segment/dictionary.h"
#include "index/store/snapshot.h"

/* The terms of one field's values. */
TermRange field_terms(const Segment *segment, Slice name);

/* Fails the evaluation if the snapshot has stories, none has this field, and it is not one that
 * every feed may have. */
void field_check(QueryContext *context, const Snapshot *snapshot, Slice name);

/* Applies field_check to every field that the node or its descendants name. */
void field_check_query(QueryContext *context, const Snapshot *snapshot, const QueryNode *node);
