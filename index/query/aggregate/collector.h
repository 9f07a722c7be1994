/* The contract that every aggregate follows, and the driver that runs it over a snapshot.
 *
 *     segments ──collect──▶ partial results ──merge──▶ one partial result ──finish──▶ the answer
 *
 * A partial result may collect any number of segments. However the segments are shared out among
 * partial results, and in whatever order those are collected and merged, the answer is the same.
 * Partial results share nothing but their read-only parameters, so each may be filled on a thread
 * of its own. An aggregate that needs facts about all segments, as BM25 does, runs in rounds: the
 * answer of one aggregation is a parameter of the next.
 *
 * Over a sharded snapshot, each shard's owner collects a partial result, and sends it as bytes.
 * remote/codec.h says what a collector needs for that. */
#pragma once

#include "index/query/match/segment_selection.h"

/* The steps of one kind of aggregate. A step reports a failure to the query context, which
 * `collect` finds in the selection's matcher. */
typedef struct {
    size_t partial_size;
    /* Makes a zeroed partial result ready to collect. It may be NULL. */
    void (*init)(void *partial, const void *parameters);
    /* Adds one segment's selected stories, or those of one slice of a large segment. It keeps no
     * pointer into the segment. */
    void (*collect)(void *partial, SegmentSelection *selected);
    /* Adds `other`, which may afterwards only be cleared. */
    void (*merge)(void *partial, void *other, QueryContext *context);
    /* Turns a partial result that covers all segments into the answer, and may take its memory. */
    void (*finish)(void *partial, void *answer, QueryContext *context);
    /* Frees what a partial result owns, whether or not it was finished. It may be NULL. */
    void (*clear)(void *partial);
} Collector;

/* A collector, and the stories that it is to be given. */
typedef struct {
    const Collector *collector;
    const void *parameters;
    const Snapshot *snapshot;
    const Selection *selection;
    SelectionMode mode;
} Aggregation;

/* Collects the segments that the selection touches, and finishes into `answer`. Returns false if
 * the evaluation has failed; the collector's `finish` is not called after a failure. */
bool aggregation_run(const Aggregation *aggregation, QueryContext *context, void *answer);

/* Runs the aggregation for each interval of `length` milliseconds that has hits, oldest first, so
 * that memory holds only one interval. It stops once `finish` has set `*done`. The mode must be
 * SELECT_LISTING. `partial` is initialised and empty, and `finish` must leave it so, since it
 * serves every interval. */
void aggregation_run_by_interval(const Aggregation *aggregation, QueryContext *context,
                                 void *partial, int64_t length, void *answer, const bool *done);

/* Lets a test decide which partial result collects which segment. Without an executor, they are
 * shared among all idle cores (parallel.h). */
struct Executor {
    /* Leaves every part of the snapshot, collected exactly once, in the initialised `partial`. Any
     * failure is reported to `context`. */
    void (*collect_all)(Executor *executor, const Aggregation *aggregation, QueryContext *context,
                        void *partial);
};

/* Initialises the collector's partial_size bytes at `partial`. */
void aggregation_init_partial(const Aggregation *aggregation, void *partial);
void aggregation_clear_partial(const Aggregation *aggregation, void *partial);

/* Selects the stories of the snapshot's part number `part`, collects them, and checks that what was
 * read of the segment is not damaged. `context` belongs to the calling thread. */
void aggregation_collect_part(const Aggregation *aggregation, QueryContext *context, void *partial,
                              size_t part);
