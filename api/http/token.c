#include "api/http/token.h"

#include "base/error.h"
#include "base/secret.h"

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
