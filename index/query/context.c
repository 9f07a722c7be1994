#include "index/query/workspace.h"

/* About a fifth of a millisecond. */
enum {
    WORK_BETWEEN_CHECKS = 200000
};

Evaluator *evaluator_new(void)
{
    Evaluator *evaluator = g_new0(Evaluator, 1);
    evaluator->text = g_string_new(NULL);
    return evaluator;
}

void evaluator_free(Evaluator *evaluator)
{
    if (!evaluator)
        return;
    arena_clear(&evaluator->segment);
    arena_clear(&evaluator->scratch);
    buffer_clear(&evaluator->numbers);
    buffer_clear(&evaluator->anchors);
    buffer_clear(&evaluator->spans);
    buffer_clear(&evaluator->marks);
    g_string_free(evaluator->text, true);
    g_clear_pointer(&evaluator->stemmer, sb_stemmer_delete);
    g_clear_pointer(&evaluator->breaker, breaker_free);
    g_free(evaluator);
}

void evaluator_set_deadline(Evaluator *evaluator, int64_t deadline, const atomic_bool *cancelled)
{
    evaluator->deadline = deadline;
    evaluator->cancelled = cancelled;
    evaluator->allowance = 0;
}

void evaluator_fail(Evaluator *evaluator, ErrorCode code, const char *format, ...)
{
    evaluator->allowance = 0;
    if (evaluator->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    evaluator->failure = g_error_new_valist(TIDINGS_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

bool evaluator_check(Evaluator *evaluator)
{
    if (evaluator->cancelled && atomic_load(evaluator->cancelled))
        evaluator_fail(evaluator, ERROR_UNAVAILABLE, "the query was cancelled");
    else if (evaluator->deadline && g_get_monotonic_time() >= evaluator->deadline)
        evaluator_fail(evaluator, ERROR_UNAVAILABLE,
                       "the query ran out of time; narrow its range or its wildcards");
    evaluator->allowance = evaluator->failure ? 0 : WORK_BETWEEN_CHECKS;
    return !evaluator->failure;
}

bool evaluator_vouch(Evaluator *evaluator, const Segment *segment)
{
    if (!evaluator->failure && !segment_sound(segment, &evaluator->failure))
        evaluator->allowance = 0;
    return !evaluator->failure;
}

bool evaluator_finish(Evaluator *evaluator, GError **error)
{
    if (!evaluator->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&evaluator->failure));
    return false;
}

Breaker *evaluator_breaker(Evaluator *evaluator)
{
    if (!evaluator->breaker)
        evaluator->breaker = breaker_new();
    if (!evaluator->breaker)
        evaluator_fail(evaluator, ERROR_FAILED, "ICU cannot load its rules for finding words");
    return evaluator->breaker;
}
