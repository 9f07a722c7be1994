/* Compares what a prefix holds with a data directory, to tell whether both have the same stories.
 * It counts a few hours of one watch again, so it is quick however much either holds. */
#pragma once

#include "sink/redis/ownership.h"
#include "sink/redis/writer.h"

/* A watch is shared if the prefix and the directory have it under one name and with one query.
 * The watches that are about to be added count as the directory's. */
typedef struct {
    bool has_stories;      /* the directory has any */
    bool shares_watch;     /* some watch is shared */
    bool had_shared_watch; /* some watch is, even without the new ones */
    bool shares_all;       /* every published watch is shared */
    bool has_rows;         /* some shared watch has published rows */
    /* Whether most of that watch's oldest rows, and most of its newest, are the same in the
     * directory. A backup has the oldest, and one that was pruned or started later the newest. */
    bool oldest_agree;
    bool newest_agree;
} Comparison;

bool comparison_make(Comparison *comparison, RedisWriter *writer, const char *directory,
                     const DirectoryContents *contents, GError **error);
