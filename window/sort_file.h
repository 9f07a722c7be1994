/* The temporary file behind a month sorter: records, grouped by month within each batch. It is
 * reference counted. Workers add to it at the same time, and later read it at the same time. */
#pragma once

#include "window/window.h"

typedef struct SortFile SortFile;

/* The file has no name, and is made in `directory` on first use. */
SortFile *sort_file_new(const char *directory);
SortFile *sort_file_ref(SortFile *sort_file);
void sort_file_unref(SortFile *sort_file);

/* One batch's records. Zero it to begin; sort_file_add empties it for use again. */
typedef struct {
    Buffer records;
    Buffer entries; /* of SortEntry: each record's month and offset */
    Buffer spare;
} SortBlock;

void sort_block_add(SortBlock *block, const Record *record, int64_t month);
void sort_block_clear(SortBlock *block);

/* `order` is the batch's place in its source. What the disk refuses stays in memory. */
void sort_file_add(SortFile *sort_file, SortBlock *block, uint64_t order);

/* Whether the file, or the memory that describes it, is as large as a file of `bytes` may be. */
bool sort_file_has_reached(SortFile *sort_file, uint64_t bytes);

/* Whether the disk has refused a block. */
bool sort_file_was_refused(SortFile *sort_file);

/* A range of its pieces, which are in order of month and then of arrival. */
typedef struct {
    size_t begin;
    size_t end;
    size_t bytes;
} SortRun;

/* Returns the run that starts at piece `begin`, and ends with its month or after about `bytes`. The
 * run is empty at the end. Call it only once all blocks are added: the first call sorts them. */
SortRun sort_file_run_at(SortFile *sort_file, size_t begin, size_t bytes);

/* Reads a run back, and hands its records to `output`. */
bool sort_file_emit(SortFile *sort_file, SortRun run, WindowOutput *output, GError **error);
