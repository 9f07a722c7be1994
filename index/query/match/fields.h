/* Looks up the fields that stories can be filtered and split by: the source, and tags. */
#pragma once

#include "index/query/parse/tree.h"
#include "index/query/support/context_internal.h"
#include "index/segment/dictionary.h"
#include "index/store/snapshot.h"

/* The range of a segment's terms that are the values of one field. */
TermRange field_terms(const Segment *segment, Slice name);

/* The search for a field among a snapshot's stories. */
typedef struct {
    Slice name;
    bool is_found;
    GPtrArray *others; /* the names of the standard fields, and of those seen instead */
} FieldSearch;

FieldSearch field_search_new(Slice name);
void field_search_clear(FieldSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FieldSearch, field_search_clear)

void field_search_add_other(FieldSearch *search, Slice name);

/* Searches an ordinary snapshot. */
void field_search_snapshot(FieldSearch *search, const Snapshot *snapshot);

/* Fails the evaluation if no story has this field. An empty snapshot passes, and so do the standard
 * fields, such as `source` and `lang`. */
void field_check(QueryContext *context, const Snapshot *snapshot, Slice name);

/* Applies field_check to every field that the node or its descendants name. */
void field_check_query(QueryContext *context, const Snapshot *snapshot, const QueryNode *node);
