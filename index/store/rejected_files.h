/* The files of DATA/rejected/.
 *
 * Rejects are numbered from 0 over the life of a directory, and a file is named after its writer's
 * epoch and the number of its first line: EPOCH-fromNUMBER.jsonl. Lines are written before the
 * manifest that counts them, so after a crash that count says which lines were never committed.
 * Format 1 named the files EPOCH-SERIAL.jsonl. A file with any other name is the user's, and stays.
 *
 * One thread uses a RejectedFiles at a time. */
#pragma once

#include "index/store/rejected.h"

/* Zero it to begin. */
typedef struct {
    char *newest_name; /* the file that this writer is filling, or NULL */
    Buffer newest_lines;
    size_t folder_bytes; /* at least what the files count as; 0 until the folder has been listed */
} RejectedFiles;

void rejected_files_clear(RejectedFiles *files);

/* Writes the rejects durably, after deleting the oldest files if the folder is full. `total` is how
 * many records the directory has ever rejected, these included. */
bool rejected_files_add(RejectedFiles *files, const char *directory, uint64_t epoch,
                        const Rejects *rejects, uint64_t total, GError **error);

/* Takes out the lines that the writer of `epoch` added after the first `committed` rejects. Their
 * source delivers those records again. If that writer left no file, it may have died before it did
 * this for its own predecessor, so the last writer that left one stands in for it. */
bool rejected_files_roll_back(const char *directory, uint64_t epoch, uint64_t committed,
                              GError **error);
