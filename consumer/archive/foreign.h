/* Recognises the kinds of file that often hold news but are not read, and says how to convert them.
 */
#pragma once

#include "base/slice.h"

#include <glib.h>

/* Fails with ERROR_RECORD if `head` is the start of such a file. */
bool foreign_check_head(Slice head, GError **error);

/* The same for the path of a member that shows its zip archive to be an office document. */
bool foreign_check_member(const char *path, GError **error);

/* Sets the error for XML or HTML that foreign_check_head does not know, and returns false. */
bool foreign_refuse_markup(GError **error);
