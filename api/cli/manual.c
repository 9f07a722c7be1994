/* The man page, in roff. */
#include "api/cli/help.h"
#include "api/cli/offered.h"

static void append_line(GString *page, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\\')
            g_string_append(escaped, "\\e");
        else if (character == '-')
            g_string_append(escaped, "\\-");
        else if (character == '\'')
            g_string_append(escaped, "\\(aq");
        else if (character > '~')
            g_string_append_printf(escaped, "\\[u%04X]", character);
        else
            g_string_append_c(escaped, *at);
    }
    /* The zero-width character keeps a leading full stop from being read as a request. */
    g_string_append_printf(page, "\\&%s\n", escaped->str);
}

static void append_option(GString *page, const Parameter *parameter)
{
    g_autofree char *name = help_option_name(parameter);
    g_autofree char *text = help_option_text(parameter);
    g_string_append(page, ".TP\n.B\n");
    append_line(page, name);
    append_line(page, text);
}

static void append_command(GString *page, const Command *command, GPtrArray *shared)
{
    g_autofree char *synopsis = help_synopsis(command);
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    g_string_append(page, ".SS\n");
    append_line(page, synopsis);
    append_line(page, summary);
    if (command->description)
        append_line(page, command->description);
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    for (guint i = 0; i < parameters->len; i++) {
        Parameter *parameter = parameters->pdata[i];
        if (!command_shares(parameter))
            append_option(page, parameter);
        else if (help_is_option(parameter) && !g_ptr_array_find(shared, parameter, NULL))
            g_ptr_array_add(shared, parameter);
    }
    for (const Example *example = command->examples; example->line; example++) {
        g_autofree char *line = g_strconcat("tidings ", example->line, NULL);
        g_string_append(page, ".PP\n");
        append_line(page, example->meaning);
        g_string_append(page, ".RS\n");
        append_line(page, line);
        g_string_append(page, ".RE\n");
    }
}

static bool print_manual(Call *call, GError **error)
{
    g_autoptr(GString) page = g_string_new(
        ".TH TIDINGS 1 \"\" \"Tidings " TIDINGS_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
        ".SH NAME\ntidings \\- " HELP_TAGLINE "\n"
        ".SH SYNOPSIS\n.B tidings\n.I COMMAND\n.RI [ OPTIONS ]\n"
        ".SH DESCRIPTION\nTidings reads news from Kafka or from archives, indexes every word, and\n"
        "publishes to Redis what share of each hour's stories mentions each watched query.\n"
        ".SH COMMANDS\n");
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    for (const Command *const *command = offered_commands(); *command; command++)
        append_command(page, *command, shared);
    g_string_append(page, ".SH SHARED OPTIONS\n");
    for (guint i = 0; i < shared->len; i++)
        append_option(page, shared->pdata[i]);
    g_string_append(
        page,
        ".SH ENVIRONMENT\nAn option that is not on the command line is read from its variable:\n"
        ".B \\-\\-input\\-tz\nfrom\n.BR TIDINGS_INPUT_TZ .\n.B NO_COLOR\nturns colour off.\n"
        ".SH FILES\nThe file of\n.B \\-\\-config\nhas lines of the form\n.IR \"name = value\" ,\n"
        "which apply to every command that has the option, and\n.I [command]\nsections.\n"
        ".SH EXIT STATUS\n0 done; 1 failed; 2 wrong usage or query; 3 done, with records "
        "rejected.\n");
    return rows_write(call->rows, (Slice){page->str, page->len}, error);
}

const Command manual_command = {
    .name = "manual",
    .summary = "Print the man page",
    .examples = EXAMPLES({"manual | man -l -", "Read it without installing it"}),
    .handler = print_manual,
};
