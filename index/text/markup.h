/* Recognises the markup that news sources add around a story's words: HTML, truncation notes and
 * the outlet's name. */
#pragma once

#include "base/slice.h"

#include <glib.h>

/* The length of the tag, comment, script, style or `[+123 chars]` that `text` starts with, or 0. */
size_t markup_hidden_length(Slice text);

/* The length of the HTML entity that `text` starts with, or 0. */
size_t markup_entity(Slice text, gunichar *character);

/* The length of `title` without a trailing ` - Source Name`. */
size_t markup_title_length(Slice title, Slice source);

/* Appends `text` as a reader would see it. Entities are decoded, and each piece of hidden markup
 * becomes a space or a new line. */
void markup_strip(Slice text, GString *out);
