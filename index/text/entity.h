/* HTML's character references, such as `&eacute;` and `&#233;`. */
#pragma once

#include "base/slice.h"

#include <glib.h>

/* The length of the entity that `text` starts with, or 0. One that was escaped again, any number of
 * times, is read to the end: `&amp;eacute;` is é, and `&amp;amp;` is &. */
size_t entity_read(Slice text, gunichar *character);
