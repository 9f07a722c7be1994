/* Follows a period in which Kafka cannot be used. It decides when that is logged, and when a
 * bounded run gives up. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero it to begin. Times are those of kafka_clock. */
typedef struct {
    bool active;
    int64_t since;
    int64_t logged_at; /* 0 until the outage has been logged */
} KafkaOutage;

/* Records `error`, which is what is wrong at `now`, or NULL if nothing is. Returns false once the
 * outage has lasted too long for a bounded run. That comes sooner if Kafka refuses the client and
 * `has_worked` is false. */
bool kafka_outage_update(KafkaOutage *outage, const GError *error, bool has_worked, int64_t now);

/* Logs the error when it starts, from time to time while it lasts, and when it ends. */
void kafka_outage_log(KafkaOutage *outage, const GError *error, int64_t now);
