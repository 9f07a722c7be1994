/* Sorts a shuffled archive by month on its way into a window.
 *
 * A round that is spread over 200 months makes 200 small segments, each with its own dictionary,
 * and merging those later costs more than indexing did. So once a source proves to be scattered,
 * its decoded records go to a temporary file, and from there to the builders a month at a time.
 * Versions of one identity keep their order, and positions wait for the records that they cover.
 * Any other source passes straight through.
 *
 * One thread uses a month sorter, for one source whose batches all have the same tally. */
#pragma once

#include "window/window.h"

typedef struct MonthSorter MonthSorter;

MonthSorter *month_sorter_new(Window *window);

/* Forgets what has not been drained, with its positions. */
void month_sorter_free(MonthSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MonthSorter, month_sorter_free)

/* Works as window_submit does. */
WindowAnswer month_sorter_submit(MonthSorter *sorter, const WindowBatch *batch, int64_t timeout,
                                 GError **error);

/* Hands the window all that is held back. After WINDOW_BUSY, call it again. */
WindowAnswer month_sorter_drain(MonthSorter *sorter, int64_t timeout, GError **error);

/* Returns the ticket of the newest batch that the window was given, or 0 if there is none. */
WindowTicket month_sorter_ticket(const MonthSorter *sorter);
