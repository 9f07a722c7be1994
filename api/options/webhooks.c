#include "api/options/webhooks.h"

#define VALUE_OPTION "webhook"
#define FILE_OPTION "webhook-file"

const Parameter webhook_parameters[] = {
    {PARAMETER(VALUE_OPTION, TEXT, "[NAME=]URL",
               "A webhook of Slack, Discord or Teams, or any URL that takes JSON"),
     .flags = PARAMETER_LOCAL | PARAMETER_SECRET | PARAMETER_REPEATED, .yields_to = FILE_OPTION},
    {PARAMETER(FILE_OPTION, PATH, "FILE", "A file with such a webhook on each line"),
     .flags = PARAMETER_LOCAL | PARAMETER_REPEATED},
    {0},
};

DestinationOptions webhook_options_from(const Arguments *arguments)
{
    bool typed = arguments_typed(arguments, VALUE_OPTION);
    return (DestinationOptions){.values = arguments_list(arguments, VALUE_OPTION),
                                .files = typed ? NULL : arguments_list(arguments, FILE_OPTION)};
}

void webhook_options_visit(const Arguments *arguments, ArgumentVisitor visit, void *context)
{
    DestinationOptions options = webhook_options_from(arguments);
    for (const char *const *value = options.values; *value; value++)
        visit(arguments_parameter(arguments, VALUE_OPTION), *value, context);
    for (const char *const *path = options.files; path && *path; path++)
        visit(arguments_parameter(arguments, FILE_OPTION), *path, context);
}

bool is_webhook_option(const char *name)
{
    return g_str_equal(name, VALUE_OPTION) || g_str_equal(name, FILE_OPTION);
}
