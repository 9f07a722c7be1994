/* The inside of a QueryContext, for this folder only.
 *
 * A failure is sticky: whatever meets one records it and returns something harmless, loops end
 * when query_context_spend says so, and the public function hands it over with
 * query_context_finish. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "index/query/context.h"
#include "index/query/support/arena.h"
#include "index/query/support/stemmer.h"
#include "index/query/support/word_breaker.h"
#include "index/segment/segment.h"

/* aggregate/collector.h defines it. */
typedef struct Executor Executor;

struct QueryContext {
    int64_t deadline;
    const atomic_bool *cancelled;
    int64_t work_until_check; /* work until the next look at the clock */
    GError *failure;
    Executor *executor; /* borrowed; NULL to collect all segments on the calling thread */

    Arena segment_arena; /* what lasts while one segment is read */
    Arena scratch;       /* a stack: what a function takes, it gives back */
    Buffer numbers;
    Buffer anchors;
    Buffer operand_spans; /* a stack of Span, likewise */
    Buffer match_spans;   /* another */
    GString *text;
    Stemmer *stemmer; /* these two are made on first use */
    WordBreaker *breaker;
};

void query_context_fail(QueryContext *context, ErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Looks at the clock and the flag. False if the evaluation has failed, for any reason. */
bool query_context_check(QueryContext *context);

/* Accounts for work, in units of about a nanosecond. False if the evaluation has failed. */
static inline bool query_context_spend(QueryContext *context, size_t work)
{
    context->work_until_check -= (int64_t)work;
    return G_LIKELY(context->work_until_check > 0) || query_context_check(context);
}

/* The work of a small step, such as a look-up. */
enum {
    WORK_STEP = 32
};

/* To be called after reading a segment. False if the evaluation has failed. */
bool query_context_check_segment(QueryContext *context, const Segment *segment);

/* Ends a public call: hands over the failure, if any, and is ready for the next. */
bool query_context_finish(QueryContext *context, GError **error);

/* NULL, with the evaluation failed, if ICU lacks its data. */
WordBreaker *query_context_word_breaker(QueryContext *context);
