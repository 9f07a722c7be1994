/* Formats an alert as a chat message. */
#pragma once

#include "window/alert/alert.h"

/* Returns a JSON object with Slack's `text`, and the alert's fields under `alert`. Text from
 * stories is escaped, so it cannot mention anyone or disguise a link. Free the result with
 * g_free. */
char *alert_message(const Alert *alert);
