#include "api/options/alerts.h"

const Parameter alert_parameters[] = {
    {PARAMETER("sensitivity", TEXT, "LEVEL",
               "How readily alerts are raised: low, normal, high or a number"),
     .flags = PARAMETER_LOCAL, .fallback = "normal"},
    {0},
};

bool alert_options_read(const Arguments *arguments, MonitorConfig *config, GError **error)
{
    return sensitivity_parse(arguments_text(arguments, "sensitivity"), &config->sensitivity, error);
}
