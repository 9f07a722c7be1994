#include "base/secret.h"

#include "base/error.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

char *secret_read(const char *path, const char *option, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s: %s", option, cause->message);
        return NULL;
    }
    const char *line =
        text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    size_t length = strcspn(line, "\r\n");
    if (length == 0)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s: %s is empty", option, path);
    return length ? g_strndup(line, length) : NULL;
}

bool secret_matches(const char *secret, const char *offered)
{
    /* How far two digests agree tells nothing about how far their texts do. */
    g_autofree char *wanted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *given = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    return strcmp(wanted, given) == 0;
}
