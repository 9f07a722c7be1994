#include "index/query/support/context_internal.h"

/* About a fifth of a millisecond. */
enum {
    WORK_BETWEEN_CHECKS = 200000
};

QueryContext *query_context_new(void)
{
    QueryContext *query_context = g_new0(QueryContext, 1);
    query_context->text = g_string_new(NULL);
    return query_context;
}

void query_context_free(QueryContext *query_context)
{
    if (!query_context)
        return;
    arena_clear(&query_context->segment);
    arena_clear(&query_context->scratch);
    buffer_clear(&query_context->numbers);
    buffer_clear(&query_context->anchors);
    buffer_clear(&query_context->spans);
    buffer_clear(&query_context->marks);
    g_string_free(query_context->text, true);
    g_clear_pointer(&query_context->stemmer, sb_stemmer_delete);
    g_clear_pointer(&query_context->breaker, breaker_free);
    g_free(query_context);
}

void query_context_set_deadline(QueryContext *query_context, int64_t deadline,
                                const atomic_bool *cancelled)
{
    query_context->deadline = deadline;
    query_context->cancelled = cancelled;
    query_context->allowance = 0;
}

void query_context_fail(QueryContext *query_context, ErrorCode code, const char *format, ...)
{
    query_context->allowance = 0;
    if (query_context->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    query_context->failure = g_error_new_valist(TIDINGS_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

bool query_context_check(QueryContext *query_context)
{
    if (query_context->cancelled && atomic_load(query_context->cancelled))
        query_context_fail(query_context, ERROR_UNAVAILABLE, "the query was cancelled");
    else if (query_context->deadline && g_get_monotonic_time() >= query_context->deadline)
        query_context_fail(query_context, ERROR_UNAVAILABLE,
                           "the query ran out of time; narrow its range or its wildcards");
    query_context->allowance = query_context->failure ? 0 : WORK_BETWEEN_CHECKS;
    return !query_context->failure;
}

bool query_context_vouch(QueryContext *query_context, const Segment *segment)
{
    if (!query_context->failure && !segment_sound(segment, &query_context->failure))
        query_context->allowance = 0;
    return !query_context->failure;
}

bool query_context_finish(QueryContext *query_context, GError **error)
{
    if (!query_context->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&query_context->failure));
    return false;
}

Breaker *query_context_breaker(QueryContext *query_context)
{
    if (!query_context->breaker)
        query_context->breaker = breaker_new();
    if (!query_context->breaker)
        query_context_fail(query_context, ERROR_FAILED,
                           "ICU cannot load its rules for finding words");
    return query_context->breaker;
}
