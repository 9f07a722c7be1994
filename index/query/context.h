/* The working memory and the deadline of evaluations. One thread uses an evaluator at a time, for
 * any number of queries and segments; once it has grown to fit them it allocates no more. Between
 * calls it holds on to no query or segment.
 *
 * Whatever takes an evaluator fails with ERROR_UNAVAILABLE when time is up or it is cancelled,
 * ERROR_DAMAGED when a segment is, and ERROR_USAGE past a limit. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct Evaluator Evaluator;

Evaluator *evaluator_new(void);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* Bounds all later calls. `deadline` is a value of g_get_monotonic_time, or 0 for none.
 * `cancelled` is NULL or a flag that any thread may raise. */
void evaluator_set_deadline(Evaluator *evaluator, int64_t deadline, const atomic_bool *cancelled);
