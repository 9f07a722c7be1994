/* Limits of alerts, each with its reason. */
#pragma once

/* About two years of alerts for fifty watches. `spikes` computes older ones from the index. */
#define LIMIT_ALERTS_KEPT 1000

/* Enough stories to show what happened, and few enough for a chat message. */
#define LIMIT_ALERT_STORIES 3
