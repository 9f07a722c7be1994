#include "window/alert/spike_check.h"

#include "base/error.h"

SpikeCheck *spike_check_new(const RuleSubject *subject, Snapshot *snapshot,
                            const RuleCandidate *candidate, bool may_alert)
{
    SpikeCheck *check = g_new0(SpikeCheck, 1);
    check->subject = *subject;
    check->subject.snapshot = check->snapshot = snapshot_ref(snapshot);
    check->candidate = *candidate;
    check->may_alert = may_alert;
    return check;
}

void spike_check_free(SpikeCheck *check)
{
    atomic_store(&check->cancelled, true);
    if (check->has_thread)
        pthread_join(check->thread, NULL);
    g_clear_pointer(&check->alert, alert_unref);
    g_clear_error(&check->failure);
    g_clear_pointer(&check->tone_model, tone_model_free);
    snapshot_unref(check->snapshot);
    g_free(check);
}

static void confirm(SpikeCheck *check, QueryContext *query_context)
{
    RuleSubject subject = check->subject;
    subject.query_context = query_context;
    rule_confirm(&subject, &check->candidate, &check->last_spike,
                 check->may_alert ? &check->alert : NULL, &check->failure);
}

void spike_check_try(SpikeCheck *check, QueryContext *query_context, Hour last_spike)
{
    check->last_spike = last_spike;
    confirm(check, query_context);
    bool too_slow = g_error_matches(check->failure, TIDINGS_ERROR, ERROR_UNAVAILABLE);
    if (too_slow) {
        g_clear_error(&check->failure);
        check->tone_model = tone_model_ref(query_context_tone_model(query_context));
    }
    check->stage = too_slow ? CHECK_TOO_SLOW : CHECK_DONE;
}

static void *run(void *argument)
{
    SpikeCheck *check = argument;
    g_autoptr(QueryContext) query_context = query_context_new();
    query_context_use_model(query_context, check->tone_model);
    query_context_set_deadline(query_context, 0, &check->cancelled);
    confirm(check, query_context);
    check->stage = CHECK_DONE;
    check->on_done(check->context);
    return NULL;
}

void spike_check_start(SpikeCheck *check, void (*on_done)(void *context), void *context)
{
    check->on_done = on_done;
    check->context = context;
    check->stage = CHECK_RUNNING;
    check->has_thread = true;
    check->thread = thread_start("spike check", run, check);
}
