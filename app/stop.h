/* Signals and requests that stop `run` and `demo`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    STOP_WAIT_FOREVER = -1
};

/* From here on SIGINT, SIGTERM, SIGQUIT and SIGHUP (unless it is ignored, as under nohup) only ask
 * for a stop. Call it before starting any thread. */
void stop_catch_signals(void);

/* Asks for a stop. Any thread may call it. */
void stop_request(void);

/* Waits up to `timeout` milliseconds, and returns whether a stop was asked for. */
bool stop_wait(int64_t timeout);
