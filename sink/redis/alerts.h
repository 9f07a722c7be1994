/* The stream of alerts. An entry's id is the alert's, so one that is written again after Redis was
 * emptied is not new to a reader who remembers where it was. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct {
    int64_t last_entry; /* the time of the stream's last id */
    int64_t last_alert; /* the id of the last alert that was dealt with */
} AlertStream;

/* Reads the stream, and queues the engine's alerts that it lacks. Call it between transactions. */
bool alert_stream_reconcile(AlertStream *stream, Writer *writer, WatchEngine *engine,
                            GError **error);

/* Queues the alerts raised since. */
void alert_stream_update(AlertStream *stream, Writer *writer, WatchEngine *engine);
