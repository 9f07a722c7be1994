/* Counts the hourly hits of one query, or the hourly totals under one `where`, among the stories of
 * a delta. */
#pragma once

#include "index/query/tally.h"
#include "window/hourly/delta.h"
#include "window/hourly/hours.h"

/* What to count. Only hours from `from` up to but excluding `to` are counted. */
typedef struct {
    const Query *query; /* NULL to count totals */
    const Query *where; /* or NULL */
    Hour from;
    Hour to;
} CountSubject;

/* The part of `times` that the subject counts, which may be empty. */
static inline TimeRange count_subject_narrow(const CountSubject *subject, TimeRange times)
{
    return (TimeRange){MAX(hour_start(subject->from), times.from),
                       MIN(hour_start(subject->to), times.to)};
}

/* Scratch memory for counting. One thread uses it. */
typedef struct {
    QueryContext *query_context; /* borrowed */
    Query *everything;
    Buffer matches;
    HourSeries run;
} Counting;

void counting_init(Counting *counting, QueryContext *query_context, Corpus corpus);
void counting_clear(Counting *counting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counting, counting_clear)

/* Adds the counts of `part` to `sums`. It fails as the query context does, and then adds
 * nothing. */
bool counting_add(Counting *counting, const CountSubject *subject, const DeltaPart *part,
                  HourSeries *sums, GError **error);

/* Adds matches that were found among the stories of `part`, oldest first, to `sums`. They count
 * only if the segment is intact afterwards. */
void counting_add_matches(Counting *counting, const DeltaPart *part, const StoryMatch *matches,
                          size_t count, HourSeries *sums);

/* Adds the counts of each part of `delta`, and stops at the first that fails. */
bool counting_add_all(Counting *counting, const CountSubject *subject, const GArray *delta,
                      HourSeries *sums, GError **error);
