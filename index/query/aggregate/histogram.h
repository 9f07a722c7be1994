/* Counts story numbers by interval. Each function adds to one of `sums` for each interval. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Interval i holds the stories from starts[i] up to starts[i + 1]. The starts never fall, and at
 * least one interval has a story. */
typedef struct {
    const uint32_t *starts;
    size_t count;
    const uint16_t *guide; /* segment_hour_guide, if they are the segment's hours; else NULL */
} Intervals;

/* Counts every story. */
void histogram_add_all(Intervals intervals, int64_t *sums);

/* `stories` rise, and lie within the intervals. */
void histogram_add_list(Intervals intervals, const uint32_t *stories, size_t count, int64_t *sums);

/* Counts the members of a bitmap of `words`. `room` holds histogram_room(words) numbers. */
void histogram_add_bitmap(Intervals intervals, const uint64_t *bits, size_t words,
                          uint32_t *scratch, int64_t *sums);
size_t histogram_scratch_size(size_t words);
