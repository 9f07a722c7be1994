/* The inside of an Evaluator, for this folder only.
 *
 * A failure is sticky: whatever meets one records it and returns something harmless, loops end
 * when evaluator_spend says so, and the public function hands it over with evaluator_finish. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "index/query/arena.h"
#include "index/query/breaker.h"
#include "index/query/context.h"
#include "index/query/stemmer.h"
#include "index/segment/segment.h"

struct Evaluator {
    int64_t deadline;
    const atomic_bool *cancelled;
    int64_t allowance; /* work until the next look at the clock */
    GError *failure;

    Arena segment; /* what lasts while one segment is read */
    Arena scratch; /* a stack: what a function takes, it gives back */
    Buffer numbers;
    Buffer anchors;
    Buffer spans; /* a stack of Span, likewise */
    Buffer marks; /* another */
    GString *text;
    Stemmer *stemmer; /* these two are made on first use */
    Breaker *breaker;
};

void evaluator_fail(Evaluator *evaluator, ErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Looks at the clock and the flag. False if the evaluation has failed, for any reason. */
bool evaluator_check(Evaluator *evaluator);

/* Accounts for work, in units of about a nanosecond. False if the evaluation has failed. */
static inline bool evaluator_spend(Evaluator *evaluator, size_t work)
{
    evaluator->allowance -= (int64_t)work;
    return G_LIKELY(evaluator->allowance > 0) || evaluator_check(evaluator);
}

/* The work of a small step, such as a look-up. */
enum {
    WORK_STEP = 32
};

/* To be called after reading a segment. False if the evaluation has failed. */
bool evaluator_vouch(Evaluator *evaluator, const Segment *segment);

/* Ends a public call: hands over the failure, if any, and is ready for the next. */
bool evaluator_finish(Evaluator *evaluator, GError **error);

/* NULL, with the evaluation failed, if ICU lacks its data. */
Breaker *evaluator_breaker(Evaluator *evaluator);
