/* Finds where a stream that is still arriving can be cut into messages for ingest_message. */
#pragma once

#include "base/slice.h"
#include "index/corpus.h"

/* Returns the length of the longest start of `text` that ends with a whole line, JSON value or
 * feed, whichever the text is made of. It is 0 if there is none yet. */
size_t boundary_find_last(Slice text, Corpus corpus);
