/* The engine's interface for a reader that keeps a copy of each watch's retained rows, as the Redis
 * publisher does. Any thread may call these functions. A watch is looked up by both name and
 * definition, so a reader never gets the rows of a redefined watch by mistake. */
#pragma once

#include "window/watch/engine.h"

/* Returns a new array of Watch, sorted by name, and sets the list_generation of that list. */
GPtrArray *watch_engine_list(WatchEngine *engine, uint64_t *list_generation);

/* Records which version of a watch's rows the reader holds. */
typedef struct {
    uint64_t epoch; /* the generation at which the watch was last counted from scratch */
    uint64_t generation;
    int64_t from; /* the time at which retention began */
} RowsCursor;

/* Appends a WatchRow for each retained hour from `from` on that has stories, oldest first, but no
 * more than `limit`. Sets the cursor. Returns false if the watch is being counted, has failed or is
 * no longer listed. */
bool watch_engine_rows(WatchEngine *engine, const Watch *watch, int64_t from, size_t limit,
                       Buffer *rows, RowsCursor *cursor);

typedef struct {
    Buffer rows;    /* WatchRow, oldest first */
    Buffer expired; /* of int64_t: the start of each hour that has left retention */
} RowChanges;

/* Replaces `changes` with what has changed since the cursor, and advances the cursor. Returns false
 * if the reader cannot be updated incrementally, and must compare its copy with watch_engine_rows
 * again. A watch that is catching up in the background has no changes until it is done. */
bool watch_engine_row_changes(WatchEngine *engine, const Watch *watch, RowsCursor *cursor,
                              RowChanges *changes);

/* Appends a LostHours (window/hourly/intact.h) for each damaged segment. Those hours have no rows,
 * and a reader should keep any that it holds. Every cursor expires when they change. */
void watch_engine_lost_hours(WatchEngine *engine, Buffer *lost);

/* Returns the time at which the watch's retained rows begin, even if it is still being counted. It
 * is TIME_NO_START if they all are retained, or if that is not known. */
int64_t watch_engine_retained_from(WatchEngine *engine, const Watch *watch);

/* If the default retention leaves out hours of any of `watches`, an array of Watch, returns a
 * sentence for the user that says so, and otherwise NULL. Free it with g_free. */
char *watch_engine_describe_shortening(WatchEngine *engine, const GPtrArray *watches);
