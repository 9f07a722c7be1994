/* Where segments lie in a data directory: DATA/2023-10/EPOCH-SERIAL.segment. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* No two owners share an epoch, so none can overwrite another's file. */
typedef struct {
    int64_t month;  /* its start, in milliseconds since 1970 */
    uint64_t epoch; /* of the owner that wrote it; 0 for a segment that is only in memory */
    uint64_t serial;
} SegmentFile;

/* Orders by age. Takes pointers to SegmentFile, or to structures that start with one. */
int segment_file_compare(const void *a, const void *b);

char *layout_segment_path(const char *directory, SegmentFile file);

/* Whether a name in the directory is that of a month's folder. */
bool layout_is_month(const char *name);

/* A new array of the SegmentFile that exist, oldest first. */
GArray *layout_list_segments(const char *directory, GError **error);

/* The start of the UTC month that holds `time`, within the years 1 to 9999. */
int64_t layout_month_of(int64_t time);
