#include "api/command/arguments.h"

#include "api/command/command.h"
#include "api/command/suggest.h"
#include "base/error.h"

struct Arguments {
    const Command *command;
    GPtrArray *parameters;
    GHashTable *values; /* by name, a NULL-terminated GPtrArray of strings */
    GHashTable *typed;  /* the set of names whose values were typed */
};

Arguments *arguments_new(const Command *command)
{
    Arguments *arguments = g_new(Arguments, 1);
    arguments->command = command;
    arguments->parameters = command_parameters(command);
    arguments->values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    arguments->typed = g_hash_table_new(g_str_hash, g_str_equal);
    return arguments;
}

void arguments_free(Arguments *arguments)
{
    g_ptr_array_unref(arguments->parameters);
    g_hash_table_unref(arguments->values);
    g_hash_table_unref(arguments->typed);
    g_free(arguments);
}

const Command *arguments_command(const Arguments *arguments)
{
    return arguments->command;
}

const GPtrArray *arguments_parameters(const Arguments *arguments)
{
    return arguments->parameters;
}

const Parameter *arguments_parameter(const Arguments *arguments, const char *name)
{
    for (guint i = 0; i < arguments->parameters->len; i++) {
        const Parameter *parameter = arguments->parameters->pdata[i];
        if (strcmp(parameter->name, name) == 0)
            return parameter;
    }
    return NULL;
}

bool arguments_add(Arguments *arguments, const char *name, const char *value, GError **error)
{
    const Parameter *parameter = arguments_parameter(arguments, name);
    int64_t parsed = 0;
    if (!parameter)
        return FAIL(error, ERROR_USAGE, "%s has no such option", arguments->command->name);
    if (!parameter_parse(parameter, value, &parsed, error))
        return false;
    GPtrArray *values = g_hash_table_lookup(arguments->values, name);
    if (!values || !(parameter->flags & PARAMETER_REPEATED)) {
        values = g_ptr_array_new_null_terminated(1, g_free, TRUE);
        g_hash_table_insert(arguments->values, (char *)parameter->name, values);
    }
    g_ptr_array_add(values, g_strdup(value));
    return true;
}

bool arguments_add_typed(Arguments *arguments, const char *name, const char *value, GError **error)
{
    const Parameter *parameter = arguments_parameter(arguments, name);
    const unsigned may_recur = PARAMETER_REPEATED | PARAMETER_DISPLAY | PARAMETER_IGNORED;
    if (arguments_typed(arguments, name) && !(parameter->flags & may_recur) &&
        !g_str_equal(name, "format") && !g_str_equal(value, arguments_text(arguments, name)))
        return FAIL(error, ERROR_USAGE, "it is given twice, and takes only one value");
    if (!arguments_add(arguments, name, value, error))
        return false;
    g_hash_table_add(arguments->typed, (char *)parameter->name);
    return true;
}

void arguments_remove(Arguments *arguments, const char *name)
{
    g_hash_table_remove(arguments->values, name);
    g_hash_table_remove(arguments->typed, name);
}

bool arguments_typed(const Arguments *arguments, const char *name)
{
    return g_hash_table_contains(arguments->typed, name);
}

static bool refuse_unknown(const Arguments *arguments, const char *name, GError **error)
{
    Suggestion suggestion = {.typed = strcmp(name, "query") == 0 ? "q" : name};
    for (guint i = 0; i < arguments->parameters->len; i++) {
        const Parameter *parameter = arguments->parameters->pdata[i];
        if (!(parameter->flags & PARAMETER_LOCAL))
            suggestion_consider(&suggestion, parameter->name);
    }
    g_autofree char *hint = suggestion_phrase(&suggestion, "");
    return FAIL(error, ERROR_USAGE, "%s has no parameter '%s'%s", arguments->command->name, name,
                hint);
}

bool arguments_add_requested(Arguments *arguments, const char *name, const char *value,
                             GError **error)
{
    const Parameter *parameter = arguments_parameter(arguments, name);
    if (!parameter || (parameter->flags & PARAMETER_LOCAL))
        return refuse_unknown(arguments, name, error);
    if (!(parameter->flags & PARAMETER_REPEATED) && arguments_given(arguments, name))
        return FAIL(error, ERROR_USAGE, "%s: it takes only one value", name);
    if (arguments_add_typed(arguments, name, value, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

void arguments_visit_request(const Arguments *arguments, ArgumentVisitor visit, void *context)
{
    for (guint i = 0; i < arguments->parameters->len; i++) {
        const Parameter *parameter = arguments->parameters->pdata[i];
        if (parameter->flags & PARAMETER_LOCAL)
            continue;
        for (const char *const *value = arguments_list(arguments, parameter->name); *value; value++)
            visit(parameter, *value, context);
    }
}

bool arguments_given(const Arguments *arguments, const char *name)
{
    return g_hash_table_contains(arguments->values, name);
}

bool arguments_in_effect(const Arguments *arguments, const char *name)
{
    return arguments_given(arguments, name) &&
           !(arguments_parameter(arguments, name)->flags & PARAMETER_IGNORED);
}

const char *const *arguments_list(const Arguments *arguments, const char *name)
{
    static const char *const none[] = {NULL};
    const GPtrArray *values = g_hash_table_lookup(arguments->values, name);
    return values ? (const char *const *)values->pdata : none;
}

const char *arguments_text(const Arguments *arguments, const char *name)
{
    const char *given = arguments_list(arguments, name)[0];
    const Parameter *parameter = given ? NULL : arguments_parameter(arguments, name);
    return parameter ? parameter->fallback : given;
}

int64_t arguments_integer(const Arguments *arguments, const char *name)
{
    const char *text = arguments_text(arguments, name);
    int64_t value = 0;
    if (text && !parameter_parse(arguments_parameter(arguments, name), text, &value, NULL))
        g_error("the default of --%s is not valid", name);
    return value;
}

bool arguments_flag(const Arguments *arguments, const char *name)
{
    return arguments_integer(arguments, name) != 0;
}

int arguments_choice(const Arguments *arguments, const char *name)
{
    return arguments_text(arguments, name) ? (int)arguments_integer(arguments, name) : -1;
}

bool blame_option(const char *name, GError **error)
{
    g_autofree char *flag = g_strconcat("--", name, NULL);
    if (error && *error && !strstr((*error)->message, flag))
        g_prefix_error(error, "%s: ", flag);
    return false;
}
