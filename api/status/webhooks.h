/* What `health` and /metrics say about the webhooks. */
#pragma once

#include "sink/metrics.h"
#include "sink/webhook/webhooks.h"

/* Appends a sentence to the array for each thing that is wrong. */
void webhooks_list_problems(const WebhooksStatus *status, json_t *problems);

/* Returns a new array with an object for each webhook. */
json_t *webhooks_to_json(const WebhooksStatus *status, GTimeZone *zone);

void webhooks_write_metrics(const WebhooksStatus *status, Metrics *metrics);
