/* The inside of a QueryContext, for index/query only.
 *
 * A failure is sticky. A function that meets one records it here and returns something harmless,
 * such as an empty set. Loops end when query_context_spend returns false, and the public function
 * reports the failure with query_context_finish. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "index/query/context.h"
#include "index/query/resource_tracker.h"
#include "index/query/support/arena.h"
#include "index/query/support/form_tables.h"
#include "index/query/support/stemmer.h"
#include "index/query/support/word_breaker.h"
#include "index/segment/segment.h"

/* aggregate/collector.h defines it. */
typedef struct Executor Executor;

/* parallel.c defines it. */
typedef struct RunningLoop RunningLoop;

/* tone/tone_queue.h defines it. */
typedef struct ToneQueue ToneQueue;

struct QueryContext {
    int64_t deadline;
    const atomic_bool *cancelled;
    int64_t work_until_check; /* how much more work may be done before the clock is read */
    GError *failure;
    Executor *executor; /* borrowed; NULL to collect all segments in this process */

    Arena segment_arena; /* reset for each segment that is opened */
    Arena scratch;       /* a function that allocates here releases it before it returns */
    /* Any function may overwrite `numbers`, `anchors` and `text`, so none keeps data in them. */
    Buffer numbers;
    Buffer anchors;
    Buffer operand_spans; /* a stack of the Spans of NEAR's operands */
    Buffer match_spans;   /* a stack of Spans, which span_list.h manages */
    Reservation buffers_reservation;
    GString *text;
    Stemmer *stemmer; /* the stemmer and the breaker are made on first use */
    WordBreaker *breaker;
    FormTables form_tables;

    char *lexicon_directory; /* or NULL */
    ToneModel *tone_model;   /* the model and the queue are made on first use */
    ToneQueue *tone_queue;

    /* These serve parallel.h. */
    QueryContext *root;      /* of a helper: the context of the query that it works for */
    ToneModel *shared_model; /* of a root: the model that it or any of its helpers has loaded */
    GSList *idle_helpers;    /* contexts that are kept for their buffers */
    RunningLoop *loop;       /* the innermost one that this context has started, or NULL */
    int64_t looping_since;   /* when the present call first looked for helpers, or 0 */
    bool wants_helpers;      /* the present call has run long enough */
    unsigned width;          /* what parallel_width returns; 0 until it is asked */
    bool divides_finely;     /* tests set it, so that even the least work is shared out */
};

/* Records a failure, unless one is recorded already. */
void query_context_fail(QueryContext *context, ErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Checks the deadline and the cancellation flag, and yields to the resource tracker. Returns false
 * if the evaluation has failed, for any reason. */
bool query_context_check(QueryContext *context);

/* Accounts for work, in units of about a nanosecond, and calls query_context_check when enough has
 * been done. Returns false if the evaluation has failed. */
static inline bool query_context_spend(QueryContext *context, size_t work)
{
    context->work_until_check -= (int64_t)work;
    return G_LIKELY(context->work_until_check > 0) || query_context_check(context);
}

/* Raises a reservation before the memory is allocated. Returns false, with the evaluation failed,
 * if that is refused. */
static inline bool query_context_reserve(QueryContext *context, Reservation *reservation,
                                         size_t bytes)
{
    return reservation_grow(reservation, bytes) || query_context_check(context);
}

/* Appends zeros until the buffer has `length` bytes, unless its reservation cannot be raised. */
bool query_context_fill_zeros(QueryContext *context, Reservation *reservation, Buffer *buffer,
                              size_t length);

/* The most memory that a Buffer of this length occupies. A large one has whole huge pages. */
size_t buffer_footprint(size_t length);

/* The work of a small step, such as a look-up. */
enum {
    WORK_STEP = 32
};

/* Fails the evaluation if anything that was read from the segment was damaged. Call it after
 * reading, and before the result is used. Returns false if the evaluation has failed. */
bool query_context_check_segment(QueryContext *context, const Segment *segment);

/* Ends a public call. It moves the failure, if there is one, to `error`, which leaves the context
 * ready for the next call. */
bool query_context_finish(QueryContext *context, GError **error);

/* Lends a context for a helper thread, which is set up as `context` is. */
QueryContext *query_context_take_helper(QueryContext *context);
void query_context_return_helper(QueryContext *context, QueryContext *helper);

/* Moves the failure of a helper that has ended, unless `context` has one already. */
void query_context_take_failure(QueryContext *context, QueryContext *helper);

/* Returns NULL, and fails the evaluation, if ICU lacks its data. */
WordBreaker *query_context_word_breaker(QueryContext *context);
