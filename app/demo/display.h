/* Shows the demo's watches on standard output: a table that is redrawn on a terminal, and plain
 * lines elsewhere. Alerts scroll above either. One thread uses it. */
#pragma once

#include "monitor/monitor.h"
#include "sink/render/rows.h"

typedef struct Display Display;

/* `monitor` is running, and outlives the display. */
Display *display_new(Monitor *monitor, RowStyle style);
void display_free(Display *display);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Display, display_free)

/* Milliseconds from one update to the next. */
int64_t display_interval(const Display *display);

/* `state` is a few words on the feed. False once nobody reads the output. */
bool display_update(Display *display, const char *state);
