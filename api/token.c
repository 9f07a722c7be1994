#include "api/token.h"

#include "api/failure.h"
#include "sink/secret.h"

#include <string.h>

bool token_from(const Arguments *arguments, char **token, GError **error)
{
    const char *path = arguments_text(arguments, "token-file");
    g_autofree char *text = g_strdup(arguments_text(arguments, "token"));
    *token = NULL;
    if (!text && path && !(text = secret_read(path, "--token-file", error)))
        return false;
    if (!text)
        return true;
    if (!*g_strstrip(text))
        return FAIL(error, ERROR_USAGE, "the token is empty");
    for (const char *at = text; *at; at++)
        if (!g_ascii_isgraph(*at))
            return FAIL(error, ERROR_USAGE, "a token must be printable ASCII without spaces");
    *token = g_steal_pointer(&text);
    return true;
}

bool token_matches(const char *token, const char *offered)
{
    /* How far two digests agree tells nothing about how far their texts do. */
    g_autofree char *wanted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    g_autofree char *given = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    return strcmp(wanted, given) == 0;
}
