/* Schedules probes and runs them in the background, so that reading never waits for one. One thread
 * uses a prober. */
#pragma once

#include "consumer/kafka/probe.h"

typedef struct KafkaProber KafkaProber;

/* The arguments are those of kafka_probe_connect. Fails with ERROR_USAGE. */
KafkaProber *kafka_prober_new(const KafkaSettings *settings, bool committed_only, GError **error);

/* Waits only briefly for a probe that is running. */
void kafka_prober_free(KafkaProber *prober);

/* Returns whether no probe is running and it is time for the next. If `urgent`, that time comes as
 * soon as it can without making a busy loop. */
bool kafka_prober_is_due(const KafkaProber *prober, bool urgent);

/* Starts a probe that is due, and takes over the request. */
void kafka_prober_start(KafkaProber *prober, KafkaProbeRequest request);

/* Returns the probe that has just finished, which the caller frees, or else NULL. */
KafkaProbe *kafka_prober_collect(KafkaProber *prober);
