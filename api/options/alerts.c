#include "api/options/alerts.h"

const Parameter alert_parameters[] = {
    {PARAMETER("sensitivity", TEXT, "LEVEL",
               "How readily alerts are raised: low, normal, high or a number"),
     .flags = PARAMETER_LOCAL, .fallback = "normal"},
    {PARAMETER("webhook", TEXT, "URL", "Post alerts here, as Slack messages"),
     .flags = PARAMETER_LOCAL | PARAMETER_SECRET, .yields_to = "webhook-file"},
    {PARAMETER("webhook-file", PATH, "FILE", "A file that holds that URL"),
     .flags = PARAMETER_LOCAL},
    {0},
};

bool alert_options_read(const Arguments *arguments, MonitorConfig *config, GError **error)
{
    config->webhook = (WebhookConfig){
        .url = arguments_text(arguments, "webhook"),
        .url_file = arguments_text(arguments, "webhook-file"),
    };
    return sensitivity_parse(arguments_text(arguments, "sensitivity"), &config->sensitivity, error);
}
