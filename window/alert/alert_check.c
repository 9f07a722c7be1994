#include "window/alert/alert_check.h"

#include "base/error.h"
#include "window/alert/new_stories.h"
#include "window/alert/scan.h"

static void copy_sums(HourSeries *copy, const HourSeries *sums, Hour first_tested)
{
    uint32_t first = hours_find(sums, first_tested - DAY_HOURS - RULE_BASELINE_HOURS);
    if (first_tested != HOUR_NO_END && first < sums->count)
        hours_add(copy, &(HourSeries){sums->cells + first, .count = sums->count - first}, 0);
}

AlertCheck *alert_check_new(const AlertSubject *subject, Snapshot *snapshot, CheckHours hours,
                            const HourSeries *hits, const HourSeries *totals,
                            const AlertMemory *memory)
{
    AlertCheck *check = g_new0(AlertCheck, 1);
    check->subject = *subject;
    check->subject.snapshot = check->snapshot = snapshot_ref(snapshot);
    check->hours = hours;
    copy_sums(&check->hits, hits, hours.unusual_from);
    copy_sums(&check->totals, totals, hours.unusual_from);
    check->memory = *memory;
    json_incref(check->memory.seen);
    check->alerts = alert_array_new();
    return check;
}

void alert_check_free(AlertCheck *check)
{
    atomic_store(&check->cancelled, true);
    if (check->has_thread)
        pthread_join(check->thread, NULL);
    hours_clear(&check->hits);
    hours_clear(&check->totals);
    alert_memory_clear(&check->memory);
    g_ptr_array_unref(check->alerts);
    g_clear_error(&check->failure);
    g_clear_pointer(&check->tone_model, tone_model_free);
    snapshot_unref(check->snapshot);
    g_free(check);
}

static bool find_new_stories(AlertCheck *check, const AlertSubject *subject)
{
    const CheckHours *hours = &check->hours;
    if (hours->stories_from == HOUR_NO_END)
        return true;
    g_auto(SeenStories) seen = seen_stories_from_json(check->memory.seen);
    const TimeRange range = {hour_start(hours->stories_from), hour_start(hours->to)};
    if (!new_stories_find(subject, range, TIME_NO_START, &seen, check->alerts, &check->failure))
        return false;
    json_decref(check->memory.seen);
    check->memory.seen = seen_stories_to_json(&seen, hour_start(hours->remember_from));
    return true;
}

static void apply_rules(AlertCheck *check, QueryContext *query_context)
{
    AlertSubject subject = check->subject;
    subject.query_context = query_context;
    const ScanRange range = {&check->hits,
                             &check->totals,
                             check->hours.unusual_from,
                             {TIME_NO_START, hour_start(check->hours.to)}};
    Episode episode = check->memory.episode;
    if (scan_run(&subject, &range, &episode, check->alerts, &check->failure) &&
        find_new_stories(check, &subject))
        check->memory.episode = episode;
    else
        g_ptr_array_set_size(check->alerts, 0);
}

void alert_check_try(AlertCheck *check, QueryContext *query_context)
{
    apply_rules(check, query_context);
    bool too_slow = g_error_matches(check->failure, TIDINGS_ERROR, ERROR_UNAVAILABLE);
    if (too_slow) {
        g_clear_error(&check->failure);
        check->tone_model = tone_model_ref(query_context_tone_model(query_context));
    }
    check->stage = too_slow ? CHECK_TOO_SLOW : CHECK_DONE;
}

static void *run(void *argument)
{
    AlertCheck *check = argument;
    g_autoptr(QueryContext) query_context = query_context_new();
    query_context_use_model(query_context, check->tone_model);
    query_context_set_deadline(query_context, 0, &check->cancelled);
    apply_rules(check, query_context);
    check->stage = CHECK_DONE;
    check->on_done(check->context);
    return NULL;
}

void alert_check_start(AlertCheck *check, void (*on_done)(void *context), void *context)
{
    check->on_done = on_done;
    check->context = context;
    check->stage = CHECK_RUNNING;
    check->has_thread = true;
    check->thread = thread_start("alert check", run, check);
}
