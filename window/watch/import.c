/* Parses watches from the --watch option and from the files of `watch import`. */
#include "window/watch/list.h"

#include "base/error.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NEEDS_KEYS "expected an object with the strings `name`, `query` and perhaps `where`"

Watch *watch_from_option(const char *option, const char *where, GError **error)
{
    const char *equals = strchr(option, '=');
    if (!equals) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "'%s' is not NAME=QUERY; write, for example, oil='oil OR crude'", option);
        return NULL;
    }
    g_autofree char *name = g_strndup(option, (size_t)(equals - option));
    g_autofree char *query = g_strdup(equals + 1);
    return watch_new(g_strstrip(name), g_strstrip(query), where);
}

static Watch *from_object(const char *line, GError **error)
{
    json_error_t fault;
    json_auto_t *object = json_loads(line, 0, &fault);
    Watch *watch = watch_from_json(object);
    if (!watch)
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_USAGE, object ? NEEDS_KEYS : fault.text);
    return watch;
}

static Watch *from_columns(const char *line)
{
    g_auto(GStrv) columns = g_strsplit(line, "\t", 0);
    return watch_new(g_strstrip(columns[0]), g_strstrip(columns[1]),
                     columns[2] ? g_strstrip(columns[2]) : NULL);
}

static Watch *from_line(const char *line, GError **error)
{
    if (line[0] == '{')
        return from_object(line, error);
    const char *separator = strpbrk(line, "\t=");
    if (separator && *separator == '\t')
        return from_columns(line);
    return watch_from_option(line, NULL, error);
}

static bool is_heading(const Watch *watch)
{
    return g_ascii_strcasecmp(watch->name, "name") == 0 &&
           g_ascii_strcasecmp(watch->query, "query") == 0;
}

static bool read_lines(char *text, GPtrArray *watches, GError **error)
{
    char *rest = text;
    for (size_t number = 1; rest; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (!*line || *line == '#')
            continue;
        Watch *watch = from_line(line, error);
        if (!watch) {
            g_prefix_error(error, "line %zu: ", number);
            return false;
        }
        if (watches->len == 0 && is_heading(watch))
            watch_free(watch);
        else
            g_ptr_array_add(watches, watch);
    }
    return true;
}

static bool read_array(const char *text, GPtrArray *watches, GError **error)
{
    json_error_t fault;
    json_auto_t *list = json_loads(text, 0, &fault);
    if (!list) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "line %d: %s", fault.line, fault.text);
        return false;
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        Watch *watch = watch_from_json(json_array_get(list, i));
        if (!watch) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "entry %zu: " NEEDS_KEYS, i + 1);
            return false;
        }
        g_ptr_array_add(watches, watch);
    }
    return true;
}

GPtrArray *watch_import(const char *text, size_t length, GError **error)
{
    const char *end = NULL;
    if (!g_utf8_validate_len(text, length, &end)) {
        size_t line = 1;
        for (const char *at = text; at < end; at++)
            line += *at == '\n';
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "line %zu is not UTF-8; save the file in that encoding", line);
        return NULL;
    }
    g_autofree char *copy = g_strndup(length ? text : "", length);
    char *start = copy + (g_str_has_prefix(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    if (!strchr(start, '\n'))
        g_strdelimit(start, "\r", '\n');
    g_autoptr(GPtrArray) watches = watch_array_new();
    bool is_array = start[strspn(start, " \t\r\n")] == '[';
    bool done = is_array ? read_array(start, watches, error) : read_lines(start, watches, error);
    return done ? g_steal_pointer(&watches) : NULL;
}
