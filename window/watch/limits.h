/* Limits of watches and alerts, each with its reason. LIMIT_WATCHES is in index/limits.h. */
#pragma once

/* A name is part of two Redis keys and of every row that is announced. */
#define LIMIT_WATCH_NAME_BYTES 200

/* Rows over all watches that Redis holds by default: about 340 MB there. */
#define LIMIT_RETAINED_ROWS 2000000

/* Two years of alerts for fifty watches. `spikes` works out older ones from the index. */
#define LIMIT_ALERTS_KEPT 1000

/* Enough to see what happened, and few enough for a chat message. */
#define LIMIT_ALERT_STORIES 3
