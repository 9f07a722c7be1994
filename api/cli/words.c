#include "api/cli/words.h"

#include "api/command/suggest.h"
#include "base/error.h"

static bool takes_value(const Command *const *commands, const char *word)
{
    for (; *commands; commands++) {
        g_autoptr(Arguments) arguments = arguments_new(*commands);
        const Parameter *parameter = arguments_parameter(arguments, word + strlen("--"));
        if (parameter)
            return parameter->type != PARAMETER_FLAG;
    }
    return false;
}

/* The position of the first word from `at` on that is neither an option nor its value. */
static guint skip_options(const GPtrArray *words, guint at, const Command *const *commands)
{
    for (; at < words->len && *(const char *)words->pdata[at] == '-'; at++)
        at += g_str_has_prefix(words->pdata[at], "--") && takes_value(commands, words->pdata[at]);
    return at;
}

/* The second words of the commands that begin with `first`, between commas; empty if none does. */
static GString *list_subcommands(const Command *const *commands, const char *first)
{
    GString *list = g_string_new(NULL);
    size_t length = strlen(first);
    for (; *commands; commands++)
        if (g_str_has_prefix((*commands)->name, first) && (*commands)->name[length] == ' ')
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   (*commands)->name + length + 1);
    return list;
}

static void refuse_command(const Command *const *commands, const char *name, GError **error)
{
    Suggestion suggestion = {.typed = name};
    g_autoptr(GStringChunk) first_words = g_string_chunk_new(1);
    for (; *commands; commands++) {
        const char *known = (*commands)->name;
        suggestion_consider(&suggestion, g_string_chunk_insert_len(first_words, known,
                                                                   (gssize)strcspn(known, " ")));
    }
    g_autofree char *hint = suggestion_phrase(&suggestion, "");
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "there is no command '%s'%s", name, hint);
}

const Command *words_take_command(GPtrArray *words, const Command *const *commands, GError **error)
{
    guint at = skip_options(words, 0, commands);
    if (at >= words->len)
        return NULL;
    const char *first = g_ptr_array_steal_index(words, at);
    const Command *command = command_find(commands, first);
    if (command)
        return command;
    g_autoptr(GString) family = list_subcommands(commands, first);
    if (family->len == 0) {
        refuse_command(commands, first, error);
        return NULL;
    }
    at = skip_options(words, at, commands);
    const char *second = at < words->len ? g_ptr_array_steal_index(words, at) : NULL;
    g_autofree char *name = g_strjoin(" ", first, second, NULL);
    command = command_find(commands, name);
    if (!command && second)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "there is no command '%s'; %s takes one of %s", name, first, family->str);
    else if (!command && !words_have_flag(words, "help", 'h'))
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s needs one of %s", first, family->str);
    return command;
}

bool words_have_flag(const GPtrArray *words, const char *name, char letter)
{
    for (guint i = 0; i < words->len && strcmp(words->pdata[i], "--") != 0; i++) {
        const char *word = words->pdata[i];
        if (word[0] == '-' && word[1] == '-' && strcmp(word + 2, name) == 0)
            return true;
        if (word[0] == '-' && word[1] == letter && !word[2])
            return true;
    }
    return false;
}

static bool refuse_option(const Arguments *arguments, const char *name, GError **error)
{
    const GPtrArray *parameters = arguments_parameters(arguments);
    Suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (!(parameter->flags & (PARAMETER_POSITIONAL | PARAMETER_IGNORED)))
            suggestion_consider(&suggestion, parameter->name);
    }
    g_autofree char *hint = suggestion_phrase(&suggestion, "--");
    return FAIL(error, ERROR_USAGE, "%s has no option %s%s", arguments_command(arguments)->name,
                name, hint);
}

/* Finds the option that `word` names, and the value that is joined to it, if one is. */
static const Parameter *find_option(const Arguments *arguments, const char *word,
                                    const char **joined, GError **error)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : strlen("-x");
    g_autofree char *name = g_strndup(word, length);
    *joined = word[length] ? word + length + is_long : NULL;
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        bool named =
            is_long ? strcmp(parameter->name, name + 2) == 0 : parameter->letter == name[1];
        if (named && !(parameter->flags & PARAMETER_POSITIONAL))
            return parameter;
    }
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    refuse_option(arguments, typed, error);
    return NULL;
}

/* Reads the option at `*at`, and moves `*at` to the last word that the option uses. */
static bool parse_option(const GPtrArray *words, guint *at, Arguments *arguments, GError **error)
{
    const char *value = NULL;
    const Parameter *parameter = find_option(arguments, words->pdata[*at], &value, error);
    if (!parameter)
        return false;
    if (!value && parameter->type == PARAMETER_FLAG)
        value = "true";
    else if (!value && *at + 1 < words->len && !g_str_has_prefix(words->pdata[*at + 1], "--"))
        value = words->pdata[++*at];
    if (!value)
        return FAIL(error, ERROR_USAGE, "--%s needs a value: %s", parameter->name,
                    parameter->placeholder);
    if (arguments_add_typed(arguments, parameter->name, value, error))
        return true;
    g_prefix_error(error, "--%s: ", parameter->name);
    return false;
}

static bool parse_positional(const char *word, Arguments *arguments, GError **error)
{
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        bool open =
            (parameter->flags & PARAMETER_REPEATED) || !arguments_given(arguments, parameter->name);
        if ((parameter->flags & PARAMETER_POSITIONAL) && open)
            return arguments_add_typed(arguments, parameter->name, word, error);
    }
    const char *command = arguments_command(arguments)->name;
    if (arguments_parameter(arguments, "q"))
        return FAIL(error, ERROR_USAGE,
                    "%s takes one query, and '%s' is a second; put quotes around the whole query",
                    command, word);
    return FAIL(error, ERROR_USAGE, "%s did not expect the argument '%s'", command, word);
}

bool words_parse(const GPtrArray *words, Arguments *arguments, GError **error)
{
    const char *option_start = arguments_parameter(arguments, "q") ? "--" : "-";
    bool options_ended = false;
    for (guint at = 0; at < words->len; at++) {
        const char *word = words->pdata[at];
        bool is_option = !options_ended && g_str_has_prefix(word, option_start) && word[1];
        if (is_option && strcmp(word, "--") == 0)
            options_ended = true;
        else if (is_option ? !parse_option(words, &at, arguments, error)
                           : !parse_positional(word, arguments, error))
            return false;
    }
    return true;
}
