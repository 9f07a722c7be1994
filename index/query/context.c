#include "index/query/context.h"

#include "index/query/support/context_internal.h"

QueryContext *query_context_new(void)
{
    QueryContext *context = g_new0(QueryContext, 1);
    context->text = g_string_new(NULL);
    return context;
}

void query_context_free(QueryContext *context)
{
    if (!context)
        return;
    arena_clear(&context->segment_arena);
    arena_clear(&context->scratch);
    buffer_clear(&context->numbers);
    buffer_clear(&context->anchors);
    buffer_clear(&context->operand_spans);
    buffer_clear(&context->match_spans);
    g_string_free(context->text, true);
    g_clear_pointer(&context->stemmer, sb_stemmer_delete);
    g_clear_pointer(&context->breaker, word_breaker_free);
    reservation_clear(&context->buffers_reservation);
    g_free(context);
}

void query_context_set_deadline(QueryContext *context, int64_t deadline,
                                const atomic_bool *cancelled)
{
    context->deadline = deadline;
    context->cancelled = cancelled;
    context->work_until_check = 0;
}
