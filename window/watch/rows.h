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

/* Appends a WatchRow for each retained hour from `from` on that has stories, oldest first, and sets
 * the cursor. Returns false if the watch is loading, has failed or is no longer listed. */
bool watch_engine_rows(WatchEngine *engine, const Watch *watch, int64_t from, Buffer *rows,
                       RowsCursor *cursor);

typedef struct {
    Buffer rows;     /* WatchRow, oldest first */
    Buffer expired;  /* of int64_t: the start of each hour that has left retention */
    size_t retained; /* how many rows with stories remain; set only if retention moved */
} RowChanges;

/* Replaces `changes` with what has changed since the cursor, and advances the cursor. Returns false
 * if the reader cannot be updated incrementally, and must compare its copy with watch_engine_rows
 * again. */
bool watch_engine_row_changes(WatchEngine *engine, const Watch *watch, RowsCursor *cursor,
                              RowChanges *changes);
