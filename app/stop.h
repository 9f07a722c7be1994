/* What ends a command that runs until it is told to stop. */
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

/* Whether a stop was asked for within so many milliseconds. */
bool stop_wait(int64_t timeout);
