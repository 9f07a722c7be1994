/* The parameters that commands have without declaring them. */
#include "api/command/command.h"

enum {
    WIDEST_TERMINAL = 1000
};

static const Parameter result_parameters[] = {
    {PARAMETER("format", CHOICE, ROW_FORMATS, "How to print the result; json is an object a line")},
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
 * expected to change the result. arguments_check refuses them where they could. */
#define IGNORED (PARAMETER_LOCAL | PARAMETER_IGNORED | PARAMETER_EXPLICIT)
static const Parameter ignored_parameters[] = {
    {PARAMETER("format", CHOICE, ROW_FORMATS, ""), .flags = IGNORED},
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
