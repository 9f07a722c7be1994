#include "api/command/command.h"

#include "base/error.h"
#include "monitor/monitor.h"
#include "sink/render/paint.h"
#include "sink/render/visible.h"

enum {
    WIDEST_TERMINAL = 1000,
    SHOWN_AROUND_FAULT = 36, /* characters of a query on either side of the caret */
};

/* In the order of RowFormat. */
#define FORMATS "table|json|csv|tsv"

static const Parameter result_parameters[] = {
    {PARAMETER("format", CHOICE, FORMATS, "How to print the result; json is an object a line")},
    {0},
};

static const Parameter monitor_address_parameters[] = {
    {PARAMETER("data", PATH, "DIR", "The data directory"), .flags = PARAMETER_LOCAL,
     .fallback = DEFAULT_DATA_DIRECTORY},
    {0},
};

static const Parameter remote_parameters[] = {
    {PARAMETER("server", TEXT, "URL", "Ask the monitor at this address instead"),
     .flags = PARAMETER_LOCAL, .yields_to = "data"},
    {PARAMETER("token", TEXT, "TOKEN", "The token of that monitor"),
     .flags = PARAMETER_LOCAL | PARAMETER_SECRET, .yields_to = "token-file"},
    {PARAMETER("token-file", PATH, "FILE", "A file that holds the token"),
     .flags = PARAMETER_LOCAL},
    {0},
};

static const Parameter universal_parameters[] = {
    {PARAMETER("config", PATH, "FILE", "Read options from this file"), .flags = PARAMETER_LOCAL},
    {PARAMETER("color", CHOICE, "auto|always|never", "When to use colour"),
     .flags = PARAMETER_DISPLAY, .fallback = "auto"},
    {PARAMETER("width", INTEGER, "COLUMNS", "Lay out for a terminal this wide"),
     .flags = PARAMETER_DISPLAY, .minimum = 1, .maximum = WIDEST_TERMINAL},
    {PARAMETER("verbose", FLAG, NULL, "Log more, and without a rate limit"),
     .flags = PARAMETER_LOCAL},
    {0},
};

/* Scripts pass the same few options to every command, which is harmless where they cannot be
 * expected to change the result. applicability.c refuses them where they could. */
#define IGNORED (PARAMETER_LOCAL | PARAMETER_IGNORED | PARAMETER_EXPLICIT)
static const Parameter ignored_parameters[] = {
    {PARAMETER("format", CHOICE, FORMATS, ""), .flags = IGNORED},
    {PARAMETER("data", PATH, "DIR", ""), .flags = IGNORED},
    {PARAMETER("redis", TEXT, "URL", ""), .flags = IGNORED | PARAMETER_SECRET},
    {PARAMETER("server", TEXT, "URL", ""), .flags = IGNORED},
    {PARAMETER("threads", INTEGER, "N", ""), .flags = IGNORED},
    {PARAMETER("tz", TEXT, "ZONE", ""), .flags = IGNORED},
    {0},
};

static gboolean same_name(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Parameter *)a)->name, ((const Parameter *)b)->name) == 0;
}

/* The first declaration of a name wins. */
static void add_group(GPtrArray *parameters, const Parameter *group)
{
    for (const Parameter *parameter = group; parameter->name; parameter++)
        if (!g_ptr_array_find_with_equal_func(parameters, parameter, same_name, NULL))
            g_ptr_array_add(parameters, (gpointer)parameter);
}

GPtrArray *command_parameters(const Command *command)
{
    GPtrArray *parameters = g_ptr_array_new();
    for (const Parameter *const *group = command->groups; group && *group; group++)
        add_group(parameters, *group);
    if (command->columns)
        add_group(parameters, result_parameters);
    if (command->access != ACCESS_NONE)
        add_group(parameters, monitor_address_parameters);
    if (command->access != ACCESS_NONE && !(command->flags & COMMAND_PRIVATE))
        add_group(parameters, remote_parameters);
    add_group(parameters, universal_parameters);
    add_group(parameters, ignored_parameters);
    return parameters;
}

bool command_shares(const Parameter *parameter)
{
    static const Parameter *const groups[] = {result_parameters, monitor_address_parameters,
                                              remote_parameters, universal_parameters};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        for (const Parameter *shared = groups[i]; shared->name; shared++)
            if (shared == parameter)
                return true;
    return parameter->flags & PARAMETER_IGNORED;
}

const Command *command_find(const Command *const *commands, const char *name)
{
    for (; *commands; commands++)
        if (strcmp((*commands)->name, name) == 0)
            return *commands;
    return NULL;
}

RowStyle command_style(const Arguments *arguments)
{
    int format = arguments_choice(arguments, "format");
    return (RowStyle){
        .format = format < 0 ? arguments_command(arguments)->format : (RowFormat)format,
        .colour = g_ascii_strcasecmp(arguments_text(arguments, "color"), "always") == 0,
        .width = (int)arguments_integer(arguments, "width"),
    };
}

bool call_run(Call *call, GError **error)
{
    return arguments_command(call->arguments)->handler(call, error) &&
           rows_finish(call->rows, error);
}

void call_publish(const Call *call)
{
    g_autoptr(GError) cause = NULL;
    if (!monitor_publish(call->monitor, &cause))
        rows_note(call->rows, "%s", cause->message);
}

ExitStatus call_status(const Call *call, const GError *error)
{
    if (error)
        return g_error_matches(error, TIDINGS_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILED;
    return call->rejected ? EXIT_REJECTED : EXIT_DONE;
}

char *call_describe_failure(const Call *call, const GError *error)
{
    if (!call->fault.parameter)
        return g_strdup(error->message);
    g_autofree char *query = g_utf8_make_valid(call->fault.text, -1);
    glong length = g_utf8_strlen(query, -1);
    glong fault = CLAMP((glong)call->fault.column - 1, 0, length);
    glong first = MAX(fault - SHOWN_AROUND_FAULT, 0);
    glong last = MIN(fault + SHOWN_AROUND_FAULT, length);
    g_autofree char *before = g_utf8_substring(query, first, fault);
    g_autofree char *after = g_utf8_substring(query, fault, last);

    g_auto(Buffer) line = {0};
    text_append(&line, first ? "…" : "");
    visible_append(slice_of(before), SPACING_FLATTEN, &line);
    int indent = (int)visible_width(text_of(&line));
    visible_append(slice_of(after), SPACING_FLATTEN, &line);
    text_append(&line, last < length ? "…" : "");
    bool in_where = strcmp(call->fault.parameter, "where") == 0;
    return g_strdup_printf("in %s, %s\n  %.*s\n  %*s^", in_where ? "--where" : "the query",
                           error->message, (int)line.length, line.data, indent, "");
}
