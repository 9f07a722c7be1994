/* Counts story numbers by interval. Each function adds its counts to `sums`, which has an element
 * for each interval. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Interval i holds the stories from starts[i] up to starts[i + 1]. The starts never decrease, and
 * at least one interval has a story. */
typedef struct {
    const uint32_t *starts;
    size_t count;
} Intervals;

/* Counts every story. */
void histogram_add_all(Intervals intervals, int64_t *sums);

/* Counts a list of stories, which are in ascending order and lie within the intervals. */
void histogram_add_list(Intervals intervals, const uint32_t *stories, size_t count, int64_t *sums);

/* Counts the set bits of a bitmap. `before` is scratch space, of a number for each of its words. */
void histogram_add_bitmap(Intervals intervals, const uint64_t *bits, uint32_t *before,
                          int64_t *sums);
