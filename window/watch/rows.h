/* For a reader that keeps a copy of each watch's retained rows, as Redis does. Any thread may call
 * these. A watch is given by name and meaning, so rows never pass for those of a redefinition. */
#pragma once

#include "window/watch/engine.h"

/* A new array of Watch in order of name, and the list_generation that it stands for. */
GPtrArray *watch_engine_list(WatchEngine *engine, uint64_t *list_generation);

/* What a copy holds. */
typedef struct {
    uint64_t epoch; /* of the count that it follows */
    uint64_t generation;
    int64_t from; /* retention's bound */
} RowsCursor;

/* Appends a WatchRow for each retained hour from `from` on that has stories, oldest first, and sets
 * the cursor. False if the watch has no rows to give: it is loading, failed or no longer listed. */
bool watch_engine_rows(WatchEngine *engine, const Watch *watch, int64_t from, Buffer *rows,
                       RowsCursor *cursor);

typedef struct {
    Buffer rows;     /* WatchRow, oldest first */
    Buffer expired;  /* as int64_t, the start of each hour that retention has passed */
    size_t retained; /* if any has: how many rows with stories remain */
} RowChanges;

/* Replaces `changes` with what has changed since the cursor, and moves that on. False if changes
 * cannot bring the copy up to date, and it must be compared with watch_engine_rows again. */
bool watch_engine_row_changes(WatchEngine *engine, const Watch *watch, RowsCursor *cursor,
                              RowChanges *changes);
