/* Words an alert for people. An alert is given here as alert_to_json makes it, which is also how an
 * outbox keeps it. */
#pragma once

#include "sink/message/message.h"

#include <stdint.h>

/* Returns a new message, whose data has the alert under `alert`. `now` is in milliseconds since
 * 1970; the message says so if the alert was raised long before. */
ChatMessage *alert_message(json_t *alert, int64_t now);

/* Returns a new message without the alert's stories, for a webhook that has refused them. */
ChatMessage *alert_message_without_stories(json_t *alert, int64_t now);

/* Appends what a spike or tone alert has measured, such as "9 mentions in the last hour, against
 * 0.4 expected". `span` comes before the window's length, as "the last " does there. */
void alert_append_finding(GString *text, const json_t *alert, const char *span);

/* What the alert is, such as "Spike" or "Negative tone". */
const char *alert_label(const json_t *alert);

/* Returns a new made-up alert of the kind `test`, which has every field of a real one. */
json_t *alert_for_test(int64_t now);
