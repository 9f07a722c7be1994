/* The working memory and the deadline of evaluations. One thread uses a query context at a time,
 * for any number of queries and segments; once it has grown to fit them it allocates no more.
 * Between calls it holds on to no query or segment.
 *
 * Whatever takes a query context fails with ERROR_UNAVAILABLE when time is up or it is cancelled,
 * ERROR_DAMAGED when a segment is, and ERROR_USAGE past a limit. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct QueryContext QueryContext;

QueryContext *query_context_new(void);
void query_context_free(QueryContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryContext, query_context_free)

/* Bounds all later calls. `deadline` is a value of g_get_monotonic_time, or 0 for none.
 * `cancelled` is NULL or a flag that any thread may raise. */
void query_context_set_deadline(QueryContext *context, int64_t deadline,
                                const atomic_bool *cancelled);
