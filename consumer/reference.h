/* ${env:NAME} and ${file:PATH}, which keep a secret out of an option's text. */
#pragma once

#include <glib.h>

/* Matches one reference. */
#define REFERENCE_PATTERN "\\$\\{(?:env|file):[^}]*\\}"

/* Returns a new copy of what `value` refers to, or of `value` itself unless all of it is a
 * reference. Fails with ERROR_USAGE. */
char *reference_resolve(const char *value, GError **error);

/* Returns a new copy of `text` in which every reference is resolved. Fails with ERROR_USAGE. */
char *reference_expand(const char *text, GError **error);

/* Returns the new text of a file, without any byte-order mark. Fails with ERROR_USAGE. */
char *reference_read_file(const char *path, GError **error);
