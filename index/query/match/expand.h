/* Expands a wildcard, fuzzy or stemmed atom to the terms of a segment's dictionary that it
 * matches. */
#pragma once

#include "index/query/parse/tree.h"
#include "index/query/support/context_internal.h"

/* Whether all of `text` has the shape of `pattern`, in which `*` is any characters and `?` one. */
bool pattern_matches(Slice pattern, Slice text);

/* Appends the numbers of the terms to `terms`, as uint32_t, in ascending order. The atom is an
 * ATOM_PATTERN, ATOM_FUZZY or ATOM_STEM. */
void atom_expand(QueryContext *context, const Segment *segment, const Atom *atom, Buffer *terms);
