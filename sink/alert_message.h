/* An alert as a chat message. */
#pragma once

#include "window/alert/alert.h"

/* A JSON object, to g_free, with Slack's `text` and with the alert itself under `alert`. Stories'
 * text cannot mention anyone or disguise a link. */
char *alert_message(const Alert *alert);
