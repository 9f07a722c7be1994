#include "tests/fuzz/calls.h"

/* Between them, these suit every type of parameter but a choice. */
static const char *const sample_values[] = {"true", "12", "7d", "64MB", "0.5", "1"};

static void add_sample_value(Arguments *arguments, const Parameter *parameter)
{
    if (parameter->type == PARAMETER_CHOICE) {
        g_autofree char *first = g_strdelimit(g_strdup(parameter->placeholder), "|", '\0');
        arguments_add_requested(arguments, parameter->name, first, NULL);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sample_values); i++) {
        if (arguments_add_requested(arguments, parameter->name, sample_values[i], NULL))
            return;
    }
}

Arguments *calls_sample_arguments(const Command *command)
{
    Arguments *arguments = arguments_new(command);
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++)
        add_sample_value(arguments, parameters->pdata[i]);
    return arguments;
}

void calls_read_arguments(const Arguments *arguments)
{
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (!arguments_given(arguments, parameter->name))
            continue;
        const char *const *values = arguments_list(arguments, parameter->name);
        g_assert(!(parameter->flags & PARAMETER_LOCAL));
        g_assert(!values[1] || (parameter->flags & PARAMETER_REPEATED));
        int64_t number = arguments_integer(arguments, parameter->name);
        g_assert(number >= parameter->minimum);
        g_assert(!parameter->maximum || number <= parameter->maximum);
    }
}
