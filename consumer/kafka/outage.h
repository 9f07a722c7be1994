/* A spell of trouble with Kafka: when to mention it, and when work that has an end gives up. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero it to begin. Times are those of kafka_clock. */
typedef struct {
    bool open;
    int64_t since;
    int64_t mentioned; /* 0 until it has been */
} KafkaOutage;

/* `trouble` is what is wrong at `now`, or NULL if nothing is. Returns false once it has lasted too
 * long for work that has an end. That is soon, if Kafka has refused and has never `worked`. */
bool kafka_outage_note(KafkaOutage *outage, const GError *trouble, bool worked, int64_t now);

/* Logs the same trouble from time to time, and its end. */
void kafka_outage_mention(KafkaOutage *outage, const GError *trouble, int64_t now);
