/* Writes the demo's stories to its embedded Kafka, on a thread of its own, never further ahead of
 * the consumer than that broker can hold. It calls stop_request if it fails. */
#pragma once

#include "consumer/replay/replay.h"

typedef struct Feeder Feeder;

/* What it points to outlives the feeder. */
typedef struct {
    const char *brokers;
    const char *topic;
    const GPtrArray *sources;  /* of LiveSource: what reads the topic */
    ReplayFiles *files;        /* NULL for the generated feed */
    InputFormat *input_format; /* only for files */
    double speed;              /* only for files; as in ReplayTarget */
} FeederConfig;

Feeder *feeder_start(const FeederConfig *config);

typedef enum {
    FEEDER_LOADING, /* history or files */
    FEEDER_LIVE,
    FEEDER_DONE,
} FeederPhase;

FeederPhase feeder_phase(Feeder *feeder);

/* Frees it, and fails if feeding did. */
bool feeder_stop(Feeder *feeder, GError **error);
