#include "api/cli/help.h"

#include "sink/render/visible.h"

enum {
    PAGE_WIDTH = 80,
    COMMAND_INDENT = 18,
    OPTION_INDENT = 28,
};

/* Appends `text` to a line that already has `indent` columns, wraps it, and ends the last line. */
static void append_wrapped(GString *page, const char *text, size_t indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    size_t column = indent;
    for (char **word = words; *word; word++) {
        size_t width = visible_width(slice_of(*word));
        if (column > indent && column + 1 + width > PAGE_WIDTH) {
            g_string_append_printf(page, "\n%*s", (int)indent, "");
            column = indent;
        }
        g_string_append_printf(page, "%s%s", column > indent ? " " : "", *word);
        column += width + (column > indent);
    }
    g_string_append_c(page, '\n');
}

static void append_entry(GString *page, const char *name, const char *text, size_t indent)
{
    size_t used = strlen("  ") + strlen(name);
    bool fits = used + strlen("  ") <= indent;
    g_string_append_printf(page, "  %s%s%*s", name, fits ? "" : "\n",
                           (int)(fits ? indent - used : indent), "");
    append_wrapped(page, text, indent);
}

char *help_overview(const Command *const *commands)
{
    GString *page = g_string_new("Tidings: " HELP_TAGLINE
                                 ".\n\nUsage: tidings COMMAND [OPTIONS]\n\nCommands:\n");
    for (; *commands; commands++)
        append_entry(page, (*commands)->name, (*commands)->summary, COMMAND_INDENT);
    g_string_append(
        page,
        "\nTo begin:\n"
        "  tidings demo\n"
        "  tidings replay archive.jsonl.gz\n"
        "  tidings ratio '\"rate cut\"' inflation --by 1d --plot\n"
        "\n'tidings COMMAND --help' has the options and examples of each. An option can\n"
        "also be a variable (--input-tz is TIDINGS_INPUT_TZ) or a line of a --config file.\n"
        "Exit status: 0 done; 1 failed; 2 wrong usage or query; 3 done, with records\nrejected.\n");
    return g_string_free(page, FALSE);
}

char *help_synopsis(const Command *command)
{
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    GString *line = g_string_new(command->name);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        bool required = parameter->flags & PARAMETER_REQUIRED;
        if (parameter->flags & PARAMETER_POSITIONAL)
            g_string_append_printf(line, required ? " %s%s" : " [%s%s]", parameter->placeholder,
                                   parameter->flags & PARAMETER_REPEATED ? "..." : "");
        else if (required)
            g_string_append_printf(line, " --%s %s", parameter->name, parameter->placeholder);
    }
    g_string_append(line, " [OPTIONS]");
    return g_string_free(line, FALSE);
}

char *help_option_name(const Parameter *parameter)
{
    if (parameter->flags & PARAMETER_POSITIONAL)
        return g_strdup(parameter->placeholder);
    GString *name = g_string_new(NULL);
    if (parameter->letter)
        g_string_append_printf(name, "-%c, ", parameter->letter);
    g_string_append_printf(name, "--%s", parameter->name);
    if (parameter->type != PARAMETER_FLAG)
        g_string_append_printf(name, " %s", parameter->placeholder);
    return g_string_free(name, FALSE);
}

char *help_option_text(const Parameter *parameter)
{
    GString *text = g_string_new(parameter->help);
    if (parameter->fallback)
        g_string_append_printf(text, " (default: %s)", parameter->fallback);
    if ((parameter->flags & PARAMETER_REPEATED) && !(parameter->flags & PARAMETER_POSITIONAL))
        g_string_append(text, " (may be repeated)");
    return g_string_free(text, FALSE);
}

bool help_is_option(const Parameter *parameter)
{
    return !(parameter->flags & (PARAMETER_POSITIONAL | PARAMETER_IGNORED));
}

static const char *heading_of(const Parameter *parameter)
{
    if (parameter->flags & PARAMETER_POSITIONAL)
        return "Arguments";
    return command_shares(parameter) ? "Shared options" : "Options";
}

static void append_parameters(GString *page, const GPtrArray *parameters, const char *heading)
{
    bool first = true;
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if ((parameter->flags & PARAMETER_IGNORED) || strcmp(heading_of(parameter), heading) != 0)
            continue;
        if (first)
            g_string_append_printf(page, "\n%s:\n", heading);
        first = false;
        g_autofree char *name = help_option_name(parameter);
        g_autofree char *text = help_option_text(parameter);
        append_entry(page, name, text, OPTION_INDENT);
    }
}

char *help_for_command(const Command *command)
{
    g_autofree char *synopsis = help_synopsis(command);
    g_autofree char *about =
        g_strjoin(". ", command->summary, command->description ? command->description : "", NULL);
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    GString *page = g_string_new(NULL);
    g_string_append_printf(page, "Usage: tidings %s\n\n", synopsis);
    append_wrapped(page, g_strchomp(about), 0);
    append_parameters(page, parameters, "Arguments");
    append_parameters(page, parameters, "Options");
    append_parameters(page, parameters, "Shared options");
    if (command->columns && command->columns->name)
        g_string_append(page, "\nColumns:\n");
    for (const RowColumn *column = command->columns; column && column->name; column++)
        append_entry(page, column->name, column->help, OPTION_INDENT);
    g_string_append(page, "\nExamples:");
    for (const Example *example = command->examples; example->line; example++)
        g_string_append_printf(page, "\n  # %s\n  tidings %s\n", example->meaning, example->line);
    return g_string_free(page, FALSE);
}
