/* Limits of alerts, each with its reason. */
#pragma once

/* About two years of alerts for fifty watches. `spikes` computes older ones from the index. As many
 * alerts of the `every` rule are kept besides, so that they do not push out the others. */
#define LIMIT_ALERTS_KEPT 1000

/* Enough stories to show what happened, and few enough for a chat message. */
#define LIMIT_ALERT_STORIES 3

/* An alert's storyline is sought among this many of the newest hits, which takes a fraction of a
 * second. */
#define LIMIT_EVIDENCE_STORIES 10000

/* The stories in one alert of the `every` rule. A longer batch is divided among several alerts, so
 * that each fits a chat message. */
#define LIMIT_ALERT_BATCH 20

/* The alerts in one batch. The last one only counts the stories that it has no room for, so that a
 * flood cannot push its own first alerts out of those that are kept. */
#define LIMIT_BATCH_ALERTS 50

/* A watch sends a batch no more often than this, which the rate limits of chats allow. */
#define LIMIT_BATCH_INTERVAL_MS (10 * SECOND_MS)

/* A story with the title of one less than this far away is a copy. It is under a day, so that a
 * daily column that keeps its title is no copy. */
#define LIMIT_COPY_MS (20 * HOUR_MS)

/* The `every` rule remembers two keys for a story. They are saved with each batch, and this many
 * take 400 kB. */
#define LIMIT_SEEN_KEYS 10000

/* `spikes` holds its alerts in memory to sort them, at about a kilobyte each. */
#define LIMIT_PAST_ALERTS 100000

/* A webhook's name is part of a file name, and of a metric's label. */
#define LIMIT_DESTINATION_NAME_BYTES 64
