#include "api/commands/catalog.h"
#include "api/commands/posting.h"
#include "api/options/webhooks.h"
#include "sink/message/alert_message.h"

static ChatMessage *compose_test_alert(G_GNUC_UNUSED const PayloadFormat *format,
                                       G_GNUC_UNUSED void *context)
{
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    json_auto_t *alert = alert_for_test(now);
    return alert_message(alert, now);
}

static bool send_test_alert(Call *call, GError **error)
{
    g_auto(Posting) posting = {0};
    return posting_open(call, arguments_list(call->arguments, "name"), &posting, error) &&
           posting_send(call, &posting, compose_test_alert, NULL, false, error);
}

static const Parameter parameters[] = {
    {PARAMETER("name", TEXT, "NAME", "A webhook's name; by default all"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED},
    {0},
};

const Command webhook_test_command = {
    .name = "webhook test",
    .summary = "Post a test alert to webhooks",
    .description = "It posts to those of --webhook, or else to those of the running monitor. Each "
                   "is tried once, and the command fails if any does not accept the alert.",
    .groups = PARAMETER_GROUPS(parameters, webhook_parameters),
    .columns = posting_columns,
    .examples = EXAMPLES({"webhook test desk", "Try the running monitor's webhook 'desk'"},
                         {"webhook test --webhook-file slack-url", "Try a URL before using it"}),
    .access = ACCESS_CREATE,
    .handler = send_test_alert,
};
