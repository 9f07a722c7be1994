#include "index/query/support/context_internal.h"

#include "index/query/parallel.h"

enum {
    /* This much work takes about a fifth of a millisecond. */
    WORK_BETWEEN_CHECKS = 200000,
    HUGE_PAGE_BYTES = 2 << 20,
    /* A Buffer of up to this length never has a huge page. */
    SMALL_BUFFER_BYTES = HUGE_PAGE_BYTES / 9,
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

size_t buffer_footprint(size_t length)
{
    return length <= SMALL_BUFFER_BYTES ? length : length + -length % HUGE_PAGE_BYTES;
}

bool query_context_fill_zeros(QueryContext *context, Reservation *reservation, Buffer *buffer,
                              size_t length)
{
    if (!query_context_reserve(context, reservation, buffer_footprint(length)))
        return false;
    buffer_append_zeros(buffer, length - buffer->length);
    return true;
}

bool query_context_check(QueryContext *context)
{
    reservation_grow(&context->buffers_reservation,
                     context->numbers.capacity + context->anchors.capacity +
                         context->operand_spans.capacity + context->match_spans.capacity);
    if (!context->failure)
        resource_tracker_yield(&context->failure);
    if (context->cancelled && atomic_load(context->cancelled))
        query_context_fail(context, ERROR_UNAVAILABLE, "the query was cancelled");
    else if (context->deadline && g_get_monotonic_time() >= context->deadline)
        query_context_fail(context, ERROR_UNAVAILABLE,
                           "the query ran out of time; narrow its range or its wildcards");
    if (context->loop)
        parallel_recruit(context);
    context->work_until_check = context->failure ? 0 : WORK_BETWEEN_CHECKS;
    return !context->failure;
}

bool query_context_check_segment(QueryContext *context, const Segment *segment)
{
    if (!context->failure && !segment_is_intact(segment, &context->failure))
        context->work_until_check = 0;
    return !context->failure;
}

bool query_context_finish(QueryContext *context, GError **error)
{
    if (!context->loop && !context->root) {
        context->looping_since = 0;
        context->wants_helpers = context->divides_finely;
    }
    if (!context->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&context->failure));
    return false;
}

QueryContext *query_context_take_helper(QueryContext *context)
{
    GSList *idle = context->idle_helpers;
    QueryContext *helper = idle ? idle->data : query_context_new();
    context->idle_helpers = g_slist_delete_link(idle, idle);
    arena_reset(&helper->segment_arena);
    query_context_set_deadline(helper, context->deadline, context->cancelled);
    helper->root = context->root ?: context;
    helper->width = context->width;
    helper->wants_helpers = true;
    helper->divides_finely = context->divides_finely;
    return helper;
}

void query_context_return_helper(QueryContext *context, QueryContext *helper)
{
    query_context_take_failure(context, helper);
    context->idle_helpers = g_slist_prepend(context->idle_helpers, helper);
}

void query_context_take_failure(QueryContext *context, QueryContext *helper)
{
    if (helper->failure && !context->failure) {
        context->failure = g_steal_pointer(&helper->failure);
        context->work_until_check = 0;
    }
    g_clear_error(&helper->failure);
}

WordBreaker *query_context_word_breaker(QueryContext *context)
{
    if (!context->breaker)
        context->breaker = word_breaker_new();
    if (!context->breaker)
        query_context_fail(context, ERROR_FAILED, "ICU cannot load its rules for finding words");
    return context->breaker;
}
