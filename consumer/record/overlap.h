/* Removes from a record's texts the sentences that another of them has too. Feeds often carry one
 * text several times: as HTML and plain, or whole and cut off. So sentences are compared by their
 * words alone, without markup, punctuation or letter case. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

typedef struct {
    Slice text;
    Buffer storage;        /* for `text` to lie in; the caller clears it */
    bool may_repeat_title; /* it keeps the sentences that the title has */
} OverlapText;

/* Cuts each text down to what the title and the longer texts do not say. Of two that are equally
 * long, the earlier is kept. A text that is partly repeated loses its markup as well. */
void overlap_remove(Slice title, OverlapText *texts, size_t count);
