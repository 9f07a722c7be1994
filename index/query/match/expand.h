/* The terms of a segment that an atom stands for. */
#pragma once

#include "index/query/parse/tree.h"
#include "index/query/support/context_internal.h"

/* Whether all of `text` has the shape of `pattern`, in which `*` is any characters and `?` one. */
bool pattern_matches(Slice pattern, Slice text);

/* Appends them to `terms`, as uint32_t, in rising order. The atom is a pattern, fuzzy or a stem. */
void atom_expand(QueryContext *context, const Segment *segment, const Atom *atom, Buffer *terms);
