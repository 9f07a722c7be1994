/* Segments as an earlier or a later release might have written them. */
#pragma once

#include "index/segment/segment.h"

/* The file of `segment` with its section directory cut or extended to `count` entries. */
GBytes *segment_with_section_count(const Segment *segment, size_t count);

/* The stories of some segments of one month, in one segment that an older analyser indexed. That
 * analyser folds nothing, so `Oil` and
 * `oil` are two terms, and so are two spellings of a source. A word is a run of ASCII letters and
 * of any bytes outside ASCII: `特斯拉` is one, and so is the `b` of `<b>`. Each digit is a token. A
 * sentence ends at `. ` and `; `, but not at `! `.
 *
 * Each sentence has a score of format 1's built-in model, which is the best possible. */
Segment *segments_of_older_analyser(Segment *const *current, size_t count);

/* The same for one segment, whose sentences a user's lexicon gave these `scores`, in order. */
Segment *segment_scored_with_lexicon(Segment *current, const int8_t *scores);
