/* The `.tone` file beside a segment, which any process that reads the segment may replace. It holds
 * nothing that cannot be scored again, so it is not synced, and no failure is reported. */
#pragma once

#include "index/store/tone_table.h"

/* The file's path, in a new string, for the segment_name of a segment. NULL for a segment that has
 * not been written. */
char *tone_file_path(const char *segment_name);

/* Works as tone_table_decode does. It also returns false if the file cannot be read. */
bool tone_file_read(const char *segment_path, ToneTable *table, ToneTableKey *key);

/* Replaces the file in one step. It leaves none if the segment has been deleted meanwhile. */
bool tone_file_write(const char *segment_path, GBytes *contents);

/* Call it after deleting a segment. */
void tone_file_remove(const char *segment_path);

/* Deletes what crashes have left in the months' folders: half-written files, and those whose
 * segment is gone. */
void tone_files_sweep(const char *directory);
