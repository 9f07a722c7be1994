#include "consumer/reference.h"

#include "base/error.h"
#include "base/scan.h"

/* Returns NAME if the value is `opening`, NAME and a closing brace, and otherwise NULL. */
static char *reference_inside(const char *value, const char *opening)
{
    if (!g_str_has_prefix(value, opening) || !g_str_has_suffix(value, "}"))
        return NULL;
    return g_strndup(value + strlen(opening), strlen(value) - strlen(opening) - 1);
}

char *reference_read_file(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause)) {
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_USAGE, cause->message);
        return NULL;
    }
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

char *reference_resolve(const char *value, GError **error)
{
    g_autofree char *variable = reference_inside(value, "${env:");
    if (variable) {
        if (!g_getenv(variable))
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "the variable %s is not set", variable);
        return g_strdup(g_getenv(variable));
    }
    g_autofree char *path = reference_inside(value, "${file:");
    if (!path)
        return g_strdup(value);
    char *text = reference_read_file(path, error);
    return text ? g_strchomp(text) : NULL;
}

char *reference_expand(const char *text, GError **error)
{
    /* The group makes each reference a part of its own. */
    g_auto(GStrv) parts = g_regex_split_simple("(" REFERENCE_PATTERN ")", text, G_REGEX_RAW, 0);
    g_autoptr(GString) expanded = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        g_autofree char *value = reference_resolve(*part, error);
        if (!value)
            return NULL;
        g_string_append(expanded, value);
    }
    return g_strdup(expanded->str);
}
