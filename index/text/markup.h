/* Recognises the markup that news sources add around a story's words: HTML, truncation notes and
 * the outlet's name. HTML is recognised also where it was escaped, as in `&lt;p&gt;`. */
#pragma once

#include "base/slice.h"

#include <glib.h>

/* An entity, a tag, a comment, an element whose text is not shown, or `[+123 chars]`. */
typedef struct {
    size_t length; /* 0 if there is none */
    /* What a reader sees in its place: an entity's character, a new line for a tag such as <p> or
     * <td>, a space for one such as <img>, or 0 for one such as <b>, which does not part words. */
    gunichar shown;
} Markup;

/* The markup that `text` starts with. */
Markup markup_at(Slice text);

/* Returns the first character that a reader sees from `*at` on, and advances past it. Returns 0 at
 * the end. */
gunichar markup_next(Slice text, size_t *at);

/* Appends `text` as a reader would see it. */
void markup_strip(Slice text, GString *out);

/* The length of `title` without a trailing ` - Source Name`. */
size_t markup_title_length(Slice title, Slice source);
