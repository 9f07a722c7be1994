/* Standard output and standard error as a command's Output. */
#pragma once

#include "api/command/command.h"

/* The caller initialises it to zero. */
typedef struct {
    int failure; /* the errno with which standard output failed, or 0 */
    bool interruptible;
} Terminal;

Output terminal_output(Terminal *terminal);

/* Resolves --color auto and a missing --width, according to whether standard output is a terminal.
 */
void terminal_describe(Arguments *arguments);

/* From the first report of progress on, SIGINT and SIGTERM make such reports fail, so that a replay
 * stops and keeps what it has read. A second signal ends the process. */
void terminal_allow_interrupts(Terminal *terminal);
