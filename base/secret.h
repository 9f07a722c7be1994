/* Secrets: read from files, as Docker, Kubernetes and systemd hand them over, and compared. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The file's one line, without its line break, to g_free. Fails with ERROR_USAGE and a message that
 * names `option` and nothing of the contents. */
char *secret_read(const char *path, const char *option, GError **error);

/* All of the file's lines, each of which may end with a carriage return. It fails likewise. */
GStrv secret_read_lines(const char *path, const char *option, GError **error);

/* Compares in constant time, so that the time taken reveals nothing about the secret. */
bool secret_matches(const char *secret, const char *offered);
