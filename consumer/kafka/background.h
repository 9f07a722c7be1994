/* Runs a blocking call into librdkafka on a thread of its own, so that the caller can go on, or can
 * give up on it. Such calls cannot be interrupted, and some never return: version 2.0 ignores the
 * timeout of rd_kafka_send_offsets_to_transaction while Kafka is away, and cannot always destroy a
 * client whose topic was deleted. One thread uses a call. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BackgroundCall BackgroundCall;

/* Starts `function(data)`. The caller leaves `data` alone until background_call_wait succeeds.
 * `name` is the thread's. */
BackgroundCall *background_call_start(const char *name, void (*function)(void *data), void *data);

/* Waits up to `timeout` milliseconds. If the function has returned, frees the call and is true. */
bool background_call_wait(BackgroundCall *call, int timeout);

/* Stops waiting for the call. `release`, unless it is NULL, is given `data` once the function
 * returns. Neither may use anything that `data` does not own. */
void background_call_abandon(BackgroundCall *call, GDestroyNotify release);

/* Records that a client's threads may still be running when the process exits. */
void background_note_abandoned(void);

/* Calls `release(object)`, and abandons it if it takes longer than KAFKA_CLOSE_TIMEOUT. */
void background_release(GDestroyNotify release, void *object);
