#include "index/query/context.h"

#include "base/threads.h"
#include "index/query/support/context_internal.h"
#include "index/query/tone/tone_queue.h"
#include "index/store/lexicons.h"

QueryContext *query_context_new(void)
{
    QueryContext *context = g_new0(QueryContext, 1);
    context->text = g_string_new(NULL);
    return context;
}

/* The helpers go too, as they may have the model. */
static void forget_model(QueryContext *context)
{
    g_clear_slist(&context->idle_helpers, (GDestroyNotify)query_context_free);
    g_clear_pointer(&context->tone_queue, tone_queue_free);
    g_clear_pointer(&context->tone_model, tone_model_free);
    g_clear_pointer(&context->shared_model, tone_model_free);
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
    form_tables_clear(&context->form_tables);
    forget_model(context);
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
    if (model == context->shared_model)
        return;
    forget_model(context);
    context->shared_model = model ? tone_model_ref(model) : NULL;
    context->tone_model = model ? tone_model_ref(model) : NULL;
}

/* Whichever of a query's threads first needs the model loads it for all, so that they agree even if
 * the lexicons change meanwhile. */
ToneModel *query_context_tone_model(QueryContext *context)
{
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    if (context->tone_model || context->failure)
        return context->tone_model;
    QueryContext *root = context->root ?: context;
    LOCK_GUARD(&loading);
    if (!root->shared_model)
        root->shared_model =
            root->lexicon_directory
                ? lexicons_directory_model(root->lexicon_directory, &context->failure)
                : tone_model_new(NULL, &context->failure);
    context->tone_model = root->shared_model ? tone_model_ref(root->shared_model) : NULL;
    context->work_until_check = 0;
    return context->tone_model;
}

void query_context_work_alone(QueryContext *context)
{
    context->width = 1;
}
