#include "index/query/support/context_internal.h"

/* This much work takes about a fifth of a millisecond. */
enum {
    WORK_BETWEEN_CHECKS = 200000
};

void query_context_fail(QueryContext *context, ErrorCode code, const char *format, ...)
{
    context->work_until_check = 0;
    if (context->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    context->failure = g_error_new_valist(TIDINGS_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

bool query_context_check(QueryContext *context)
{
    if (context->cancelled && atomic_load(context->cancelled))
        query_context_fail(context, ERROR_UNAVAILABLE, "the query was cancelled");
    else if (context->deadline && g_get_monotonic_time() >= context->deadline)
        query_context_fail(context, ERROR_UNAVAILABLE,
                           "the query ran out of time; narrow its range or its wildcards");
    context->work_until_check = context->failure ? 0 : WORK_BETWEEN_CHECKS;
    return !context->failure;
}

bool query_context_check_segment(QueryContext *context, const Segment *segment)
{
    if (!context->failure && !segment_sound(segment, &context->failure))
        context->work_until_check = 0;
    return !context->failure;
}

bool query_context_finish(QueryContext *context, GError **error)
{
    if (!context->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&context->failure));
    return false;
}

WordBreaker *query_context_word_breaker(QueryContext *context)
{
    if (!context->breaker)
        context->breaker = word_breaker_new();
    if (!context->breaker)
        query_context_fail(context, ERROR_FAILED, "ICU cannot load its rules for finding words");
    return context->breaker;
}
