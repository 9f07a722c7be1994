/* The columns that `count` and `ratio` share. */
#pragma once

#include "index/query/tally.h"
#include "sink/render/rows.h"

#define SHARE_COLUMNS                                                                              \
    {"hits", CELL_INTEGER, "Stories that match; over n-grams, occurrences"},                       \
        {"total", CELL_INTEGER, "All stories; over n-grams, the words spoken"},                    \
    {                                                                                              \
        "ratio", CELL_SHARE, "hits / total; null if the total is 0"                                \
    }

#define TONE_COLUMNS                                                                               \
    {"tone", CELL_NUMBER, "With --tone: the hits' mean tone, -1 to 1"},                            \
        {"negative", CELL_INTEGER, "With --tone: hits whose tone is negative"},                    \
        {"positive", CELL_INTEGER, "With --tone: hits whose tone is positive"},                    \
    {                                                                                              \
        "scored", CELL_INTEGER, "With --tone: hits that have a tone; other languages have none"    \
    }

#define TONE_PARAMETER                                                                             \
    {                                                                                              \
        PARAMETER("tone", FLAG, NULL, "Add the tone of the sentences that hold the matches")       \
    }

void share_add_columns(Rows *rows, bool tone);

/* `tone` is NULL if there are no such columns. */
void share_write_cells(Rows *rows, int64_t hits, int64_t total, const ToneSum *tone);
