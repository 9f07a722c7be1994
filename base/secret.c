#include "base/secret.h"

#include "base/error.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

GStrv secret_read_lines(const char *path, const char *option, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s: %s", option, cause->message);
        return NULL;
    }
    size_t skipped = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return g_strsplit(text + skipped, "\n", 0);
}

char *secret_read(const char *path, const char *option, GError **error)
{
    g_auto(GStrv) lines = secret_read_lines(path, option, error);
    if (!lines)
        return NULL;
    size_t length = lines[0] ? strcspn(lines[0], "\r") : 0;
    if (length == 0)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s: %s is empty", option, path);
    return length ? g_strndup(lines[0], length) : NULL;
}

bool secret_matches(const char *secret, const char *offered)
{
    /* How far two digests agree tells nothing about how far their texts do. */
    g_autofree char *wanted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *given = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    return strcmp(wanted, given) == 0;
}
