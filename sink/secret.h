/* Secrets that are kept in files, as Docker, Kubernetes and systemd hand them over. */
#pragma once

#include <glib.h>

/* The file's one line, without its line break, to g_free. Fails with ERROR_USAGE and a message that
 * names `option` and nothing of the contents. */
char *secret_read(const char *path, const char *option, GError **error);
