/* The quotation marks that enclose a phrase. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the character opens or closes a phrase. */
bool quote_is_mark(gunichar character);

/* Returns the mark that closes the phrase that opens at `open`, or NULL if there is none. A
 * backslash escapes the character after it. */
const char *quote_find_close(const char *open);
