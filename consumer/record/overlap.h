/* Removes from a record's texts the sentences that another of them has too. Feeds often carry one
 * text several times: as HTML and plain, or whole and cut off. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

typedef struct {
    Slice text;
    Buffer remainder; /* holds `text` once it is cut down; the caller clears it */
    /* It is the body's own field. That is not compared with the title, so that `body:` finds a
     * story whose text repeats its headline. */
    bool is_story;
} OverlapText;

/* Cuts each text down to what the title and the longer texts do not say. Of two that are equally
 * long, the earlier is kept. A text that is cut down loses its markup as well. */
void overlap_remove(Slice title, OverlapText *texts, size_t count);
