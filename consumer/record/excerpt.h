/* Recognises how feeds cut a text short, and what they add to lead to the rest of it. */
#pragma once

#include "base/slice.h"

/* The length of the ellipsis that `text` starts with, or 0. */
size_t excerpt_ellipsis_length(Slice text);

/* Returns `plain`, a text without markup, less a closing "Read more", "The post … appeared first
 * on …" or link to the rest of a tweet. */
Slice excerpt_without_trailer(Slice plain, Slice title);

/* About how many bytes of `text` a reader sees, up to where it was cut off. It is quick, since it
 * does not decode the markup. */
size_t excerpt_visible_length(Slice text);

/* Whether a service wrote `text` in place of one that it withholds. */
bool excerpt_is_withheld(Slice text);
