/* Publishes alerts to the Redis stream PREFIX:alerts. An entry takes its id from the alert, so an
 * alert that is written again after Redis was emptied does not look new to a reader that resumes
 * from the last id it saw. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct {
    int64_t last_entry; /* the millisecond part of the stream's last entry id */
    int64_t last_alert; /* the id of the last alert that was queued or skipped */
} AlertStream;

/* Reads the stream, and queues those of the engine's alerts that are missing from it. No
 * transaction may be open. */
bool alert_stream_reconcile(AlertStream *stream, RedisWriter *writer, WatchEngine *engine,
                            GError **error);

/* Queues the alerts that the engine has raised after `last_alert`. */
void alert_stream_update(AlertStream *stream, RedisWriter *writer, WatchEngine *engine);
