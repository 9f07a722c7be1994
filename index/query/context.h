/* The working memory and the deadline of query evaluation. One thread uses a query context at a
 * time, for any number of queries and segments. Its buffers are reused, so matching stops
 * allocating once they have grown. Between calls it keeps no reference to a query or segment.
 *
 * Every function that takes a query context fails with ERROR_UNAVAILABLE when its time is up or it
 * is cancelled, with ERROR_DAMAGED when it reads a damaged segment, and with ERROR_USAGE when the
 * query exceeds a limit. It also fails if the thread's resource tracker refuses to let it go on. */
#pragma once

#include "index/tone/tone.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct QueryContext QueryContext;

QueryContext *query_context_new(void);
void query_context_free(QueryContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryContext, query_context_free)

/* Sets when all later calls give up. `deadline` is a value of g_get_monotonic_time, or 0 for none.
 * `cancelled` is NULL, or a flag that any thread may set. */
void query_context_set_deadline(QueryContext *context, int64_t deadline,
                                const atomic_bool *cancelled);

/* A context scores tone with the built-in model, unless one of these two gives it another. The
 * first makes it use a data directory's lexicons, which are read when tone is first needed. */
void query_context_use_lexicons(QueryContext *context, const char *directory);
void query_context_use_model(QueryContext *context, ToneModel *model);

/* Borrows the model. Returns NULL, and fails the evaluation, if the lexicons cannot be read. */
ToneModel *query_context_tone_model(QueryContext *context);

/* Keeps all work to the calling thread. Otherwise a long query uses the idle cores (parallel.h). */
void query_context_work_alone(QueryContext *context);
