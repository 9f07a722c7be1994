/* Finds a target in plain text, as a query finds that phrase in a story. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* One thread uses it at a time. It remembers spellings from one text to the next. */
typedef struct TargetFinder TargetFinder;

TargetFinder *target_finder_new(void);
void target_finder_free(TargetFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TargetFinder, target_finder_free)

/* Fills `places` with a Slice of `text` for each place where the target's words stand in a row, in
 * order. Both texts are valid UTF-8. */
void target_finder_find(TargetFinder *finder, Slice text, Slice target, Buffer *places);
