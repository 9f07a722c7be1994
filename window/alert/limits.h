/* Limits of alerts, each with its reason. */
#pragma once

/* About two years of alerts for fifty watches. `spikes` computes older ones from the index. */
#define LIMIT_ALERTS_KEPT 1000

/* Enough stories to show what happened, and few enough for a chat message. */
#define LIMIT_ALERT_STORIES 3

/* The stories in one alert of the `every` rule. A longer batch is divided among several alerts, so
 * that each fits a chat message. */
#define LIMIT_ALERT_BATCH 20

/* A webhook's name is part of a file name, and of a metric's label. */
#define LIMIT_DESTINATION_NAME_BYTES 64
