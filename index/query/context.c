#include "index/query/context.h"

#include "index/query/support/context_internal.h"
#include "index/query/tone/tone_queue.h"
#include "index/store/lexicons.h"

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
    query_context_use_model(context, NULL);
    g_free(context->lexicon_directory);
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

void query_context_use_lexicons(QueryContext *context, const char *directory)
{
    query_context_use_model(context, NULL);
    g_free(context->lexicon_directory);
    context->lexicon_directory = g_strdup(directory);
}

void query_context_use_model(QueryContext *context, ToneModel *model)
{
    if (model == context->tone_model)
        return;
    g_clear_pointer(&context->tone_queue, tone_queue_free);
    g_clear_pointer(&context->tone_model, tone_model_free);
    context->tone_model = model ? tone_model_ref(model) : NULL;
}

ToneModel *query_context_tone_model(QueryContext *context)
{
    if (context->tone_model || context->failure)
        return context->tone_model;
    context->tone_model =
        context->lexicon_directory
            ? lexicons_directory_model(context->lexicon_directory, &context->failure)
            : tone_model_new(NULL, &context->failure);
    context->work_until_check = 0;
    return context->tone_model;
}

void query_context_score_alone(QueryContext *context)
{
    context->scores_alone = true;
}
