#include "api/cli/settings.h"

#include "api/command/suggest.h"
#include "base/error.h"

#define BYTE_ORDER_MARK 0xFEFF
#define KEY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

static bool is_settable(const Parameter *parameter)
{
    return parameter && !(parameter->flags & (PARAMETER_POSITIONAL | PARAMETER_EXPLICIT));
}

/* A new set of the parameters that a variable or a file may still set. */
static GHashTable *list_unset(const Arguments *arguments)
{
    GHashTable *unset = g_hash_table_new(NULL, NULL);
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (is_settable(parameter) && !arguments_given(arguments, parameter->name) &&
            !(parameter->yields_to && arguments_given(arguments, parameter->yields_to)))
            g_hash_table_add(unset, (gpointer)parameter);
    }
    return unset;
}

static bool apply_variable(Arguments *arguments, const Parameter *parameter, GError **error)
{
    g_autofree char *upper = g_ascii_strup(parameter->name, -1);
    g_autofree char *variable = g_strconcat("TIDINGS_", g_strdelimit(upper, "-", '_'), NULL);
    const char *text = g_getenv(variable);
    if (!text)
        return true;
    g_auto(GStrv) values = g_strsplit(text, "\n", parameter->flags & PARAMETER_REPEATED ? 0 : 1);
    for (char **value = values; *value; value++) {
        if (**value && !arguments_add(arguments, parameter->name, *value, error)) {
            g_prefix_error(error, "%s: ", variable);
            return false;
        }
    }
    return true;
}

/* One `name = value` line of the file. Its strings point into that line. */
typedef struct {
    const Command *section; /* NULL before the first section */
    const char *key;
    char *value;
    size_t line;
} Setting;

static bool check_key(const Setting *setting, const Command *const *commands, GError **error)
{
    Suggestion suggestion = {.typed = setting->key};
    for (; *commands; commands++) {
        if (setting->section && *commands != setting->section)
            continue;
        g_autoptr(GPtrArray) parameters = command_parameters(*commands);
        for (guint i = 0; i < parameters->len; i++) {
            const Parameter *parameter = parameters->pdata[i];
            if (is_settable(parameter) && strcmp(parameter->name, setting->key) == 0)
                return true;
            if (is_settable(parameter))
                suggestion_consider(&suggestion, parameter->name);
        }
    }
    g_autofree char *hint = suggestion_phrase(&suggestion, "");
    return FAIL(error, ERROR_USAGE, "%s is not an option that can be set here%s", setting->key,
                hint);
}

static bool read_section(char *line, const Command *const *commands, Setting *setting,
                         GError **error)
{
    line[strlen(line) - 1] = '\0';
    const char *name = g_strstrip(line + 1);
    setting->section = command_find(commands, name);
    return setting->section || strcmp(name, "tidings") == 0 ||
           FAIL(error, ERROR_USAGE,
                "a section is named after a command, and there is no command '%s'", name);
}

/* No message quotes a value, which may be a secret. */
static bool read_line(char *line, const Command *const *commands, Setting *setting,
                      GArray *settings, GError **error)
{
    if (!*g_strstrip(line) || *line == '#' || *line == ';')
        return true;
    if (*line == '[' && g_str_has_suffix(line, "]"))
        return read_section(line, commands, setting, error);
    char *key_end = line + strspn(line, KEY_CHARACTERS);
    char *equals = key_end + strspn(key_end, " \t");
    if (key_end == line || *equals != '=')
        return FAIL(error, ERROR_USAGE, "expected a line of the form 'name = value'");
    *key_end = '\0';
    setting->key = g_strdelimit(line, "_", '-');
    setting->value = g_strchug(equals + 1);
    g_array_append_val(settings, *setting);
    return check_key(setting, commands, error);
}

/* Strips quotation marks from around a value, except from a query, where they make a phrase. */
static const char *unquote(char *value, const Parameter *parameter)
{
    size_t length = strlen(value);
    bool quoted = length > 1 && (*value == '"' || *value == '\'') && value[length - 1] == *value;
    if (!quoted || g_strcmp0(parameter->placeholder, "QUERY") == 0)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool apply_section(Arguments *arguments, GHashTable *unset, const GArray *settings,
                          const Command *section, size_t *line, GError **error)
{
    g_autoptr(GHashTable) set_here = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = &g_array_index(settings, Setting, i);
        const Parameter *parameter = arguments_parameter(arguments, setting->key);
        if (setting->section != section || !g_hash_table_contains(unset, parameter) ||
            !*setting->value)
            continue;
        if (arguments_given(arguments, setting->key) && !g_hash_table_contains(set_here, parameter))
            continue;
        bool is_second = !g_hash_table_add(set_here, (gpointer)parameter) &&
                         !(parameter->flags & PARAMETER_REPEATED);
        const char *value = unquote(setting->value, parameter);
        *line = setting->line;
        if (is_second && !g_str_equal(value, arguments_text(arguments, setting->key)))
            return FAIL(error, ERROR_USAGE, "%s is set twice, and takes only one value",
                        setting->key);
        if (!arguments_add(arguments, setting->key, value, error)) {
            g_prefix_error(error, "%s: ", setting->key);
            return false;
        }
    }
    return true;
}

static GStrv read_lines(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, &length, &cause))
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "--config: %s", cause->message);
    else if (!g_utf8_validate_len(text, length, NULL))
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "--config: %s is not UTF-8; save it as UTF-8", path);
    else
        return g_strsplit(g_utf8_get_char(text) == BYTE_ORDER_MARK ? g_utf8_next_char(text) : text,
                          "\n", 0);
    return NULL;
}

static bool apply_file(Arguments *arguments, GHashTable *unset, const char *path,
                       const Command *const *commands, GError **error)
{
    g_auto(GStrv) lines = read_lines(path, error);
    if (!lines)
        return false;
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    Setting setting = {0};
    bool valid = true;
    while (valid && lines[setting.line])
        valid = read_line(lines[setting.line++], commands, &setting, settings, error);
    if (valid &&
        apply_section(arguments, unset, settings, arguments_command(arguments), &setting.line,
                      error) &&
        apply_section(arguments, unset, settings, NULL, &setting.line, error))
        return true;
    g_prefix_error(error, "%s:%zu: ", path, setting.line);
    return false;
}

bool settings_apply(Arguments *arguments, const Command *const *commands, GError **error)
{
    g_autoptr(GHashTable) unset = list_unset(arguments);
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (g_hash_table_contains(unset, parameter) && !apply_variable(arguments, parameter, error))
            return false;
    }
    g_autofree char *path = g_strdup(arguments_text(arguments, "config"));
    return !path || apply_file(arguments, unset, path, commands, error);
}
