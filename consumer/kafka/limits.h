/* The sizes and times of the Kafka clients, each with its reason. Times are in milliseconds. */
#pragma once

/* A batch is large enough to hide the cost of handing it over, and fits in a core's cache. */
#define KAFKA_BATCH_BYTES (512 << 10)

/* A batch waits this long for more messages. That is enough for the rest of a fetch to be queued,
 * and the window joins small batches anyway. */
#define KAFKA_BATCH_LINGER 1

/* A thread that expects news from elsewhere than Kafka polls for only this long at a time. */
#define KAFKA_LINGER 5

/* With more messages than this waiting, throughput matters more than showing each at once. */
#define KAFKA_LIVE_LAG 5000

/* A thread that waits for Kafka wakes this often, to renew its status and to notice a stop. */
#define KAFKA_TICK 50

/* Probes run this often, so a new partition or a recreated topic is noticed this soon. */
#define KAFKA_PROBE_INTERVAL 2000

/* Where probes are slow, the pause between them is this many times as long as the last one took,
 * up to KAFKA_PROBE_MAX_INTERVAL. */
#define KAFKA_PROBE_PAUSE_FACTOR 5
#define KAFKA_PROBE_MAX_INTERVAL 30000

/* A request's timeout starts short, so that an outage is reported soon. It doubles whenever it is
 * missed, so that a slow link still works. */
#define KAFKA_MIN_TIMEOUT 1000
#define KAFKA_MAX_TIMEOUT 16000

/* A bounded run, such as --until-end, gives up this soon if Kafka has refused it from the start. */
#define KAFKA_REFUSAL_TIMEOUT 3000

/* It gives up on any other outage after this long, which outlasts a broker's restart. */
#define KAFKA_OUTAGE_TIMEOUT 60000

/* A single monitor commits offsets only for lag monitors, so that may not delay a stop for long. */
#define KAFKA_COMMIT_TIMEOUT 2000

/* Closing a client, or leaving a group, may delay a stop by this much. */
#define KAFKA_CLOSE_TIMEOUT 2000

/* A probe or a transaction that is running at a stop gets this long to finish. */
#define KAFKA_FINISH_TIMEOUT 500

/* A failed probe or transaction is tried again after this pause. */
#define KAFKA_RETRY_INTERVAL 500

/* A busy broker misses a timeout now and then, so a shorter silence is not worth a warning. */
#define KAFKA_BRIEF_SILENCE 3000

/* A lasting problem is logged again this often, so that the end of the log explains it. */
#define KAFKA_REMINDER_INTERVAL 60000

/* Hosted brokers often delay a client by less than this, which is not worth reporting. */
#define KAFKA_NOTABLE_THROTTLE 100

/* Brokers measure quotas over 11 s, so a client at its quota may go that long without a delay. */
#define KAFKA_QUOTA_WINDOW 11000

/* A probe looks this many offsets back for a message to adopt as an anchor, because the offsets
 * just before a cursor may be transaction markers. */
#define KAFKA_ANCHOR_SEARCH 8

/* A token that does not state its expiry is taken to last this long, so its command runs about
 * once a minute. Such tokens really last a quarter of an hour or more. */
#define OAUTH_ASSUMED_LIFETIME 120000

/* Tokens are read at most this often, and a failed read is tried again this soon. */
#define OAUTH_RETRY_INTERVAL 1000

/* A file is cheap to read, and its writer may replace a token long before it expires. */
#define OAUTH_FILE_INTERVAL 5000

/* A token command that takes longer than this is taken to have hung. */
#define OAUTH_COMMAND_TIMEOUT 30000

/* Tokens run to a few kilobytes, so more output than this is something else. */
#define OAUTH_TEXT_BYTES (256 << 10)
