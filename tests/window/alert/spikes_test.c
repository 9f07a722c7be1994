#include "window/alert/rule.h"

#include "tests/support/testing.h"
#include "tests/support/watch_rig.h"
#include "window/alert/alert_log.h"
#include "window/alert/spike_check.h"

#include <math.h>

enum {
    DAYS = 10,
    HOURLY_STORIES = 8,
    BURST = 6,
    LAST_HOUR = DAYS * DAY_HOURS
};

static const char *const SOURCES[] = {"Wire", "Post", "Times", "Herald"};
enum {
    ALL_SOURCES = G_N_ELEMENTS(SOURCES)
};

static void set_hour(WatchRig *rig, int hour)
{
    rig->now = time_of(MODEL_START) + hour * HOUR_MS + HOUR_MS / 2;
}

/* Adds unrelated stories in each hour from `from` up to `to`, and one about acme every three
 * days. */
static void add_background(WatchRig *rig, int from, int to, int sources)
{
    g_autoptr(GArray) stories = g_array_new(FALSE, FALSE, sizeof(Story));
    for (int i = from * HOURLY_STORIES; i < to * HOURLY_STORIES; i++) {
        const Story story = {.time = MODEL_START,
                             .after = i * HOUR_MS / HOURLY_STORIES,
                             .title = i % (3 * DAY_HOURS * HOURLY_STORIES) ? "Rain" : "Acme hires",
                             .source = SOURCES[i % sources],
                             .flags = RECORD_STREAMED};
        g_array_append_val(stories, story);
    }
    stories_apply(rig->store, (const Story *)stories->data, stories->len);
    rig_settle(rig);
}

static void add_burst(WatchRig *rig, int hour, int count, int sources, uint8_t flags)
{
    static const char *const titles[] = {"Acme <b>recalls</b> anvils", "Acme shares plunge"};
    for (int i = 0; i < count; i++) {
        const Story story = {.time = MODEL_START,
                             .after = hour * HOUR_MS + ++rig->version,
                             .title = titles[i % 2],
                             .source = SOURCES[i % sources],
                             .flags = flags};
        stories_apply(rig->store, &story, 1);
        rig_settle(rig);
    }
}

static WatchRig *rig_with_history(int hours, int sources)
{
    WatchRig *rig = rig_new();
    rig_watch(rig, "acme", "acme", NULL);
    set_hour(rig, hours);
    add_background(rig, 0, hours + 1, sources);
    return rig;
}

static char *hours_of(const GPtrArray *alerts)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < alerts->len; i++)
        g_string_append_printf(
            text, "%s%d", i ? " " : "",
            (int)((((const Alert *)alerts->pdata[i])->time - time_of(MODEL_START)) / HOUR_MS));
    return g_string_free(text, FALSE);
}

static void assert_past(WatchRig *rig, TimeRange range, const char *expected)
{
    g_autoptr(QueryContext) query_context = query_context_new();
    g_autoptr(Snapshot) snapshot = store_snapshot(rig->store);
    g_autoptr(Query) query = query_parse("acme", CORPUS_STORIES, NULL, NULL);
    g_autoptr(GPtrArray) alerts = spikes_find(
        query_context, snapshot, &(Selection){query, NULL, range}, SENSITIVITY_NORMAL, NULL);
    g_autofree char *hours = hours_of(alerts);
    assert_string_equal(hours, expected);
}

/* Asserts the hours of the live alerts, and of those that spikes_find reports. */
static void assert_alerts(WatchRig *rig, const char *raised, const char *found)
{
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(rig->engine, 0);
    g_autofree char *hours = hours_of(alerts);
    assert_string_equal(hours, raised);
    assert_past(rig, TIME_RANGE_ALL, found);
}

static void surprise_is_the_binomial_tail(NO_STATE)
{
    assert_true(fabs(rule_surprise(10, 10, 0.1) - 10) < 1e-6);
    assert_true(fabs(rule_surprise(8, 10, 0.5) + log10(56.0 / 1024)) < 1e-6);
    assert_true(fabs(rule_surprise(1, 1000, 1e-6) + log10(1 - pow(1 - 1e-6, 1000))) < 1e-6);
    assert_true(rule_surprise(5, 10, 0.5) == 0);
    assert_true(rule_surprise(0, 0, 0.5) == 0);
    assert_true(isfinite(rule_surprise(40000000, 50000000, 1e-9)));
}

static void a_burst_fires_once_and_again_after_a_quiet_day(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "240", "240");
    const int later[] = {LAST_HOUR + 20, LAST_HOUR + 40, LAST_HOUR + 100};
    for (size_t i = 0; i < G_N_ELEMENTS(later); i++) {
        set_hour(rig, later[i]);
        add_background(rig, (i ? later[i - 1] : LAST_HOUR) + 1, later[i] + 1, ALL_SOURCES);
        add_burst(rig, later[i], BURST, ALL_SOURCES, RECORD_STREAMED);
    }
    assert_alerts(rig, "240 340", "240 340");
    assert_past(rig, (TimeRange){time_of(MODEL_START) + 250 * HOUR_MS, TIME_NO_END}, "340");
    assert_past(rig, (TimeRange){TIME_NO_START, time_of(MODEL_START) + 340 * HOUR_MS}, "240");
}

static void an_alert_tells_its_story_and_survives_a_restart(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    g_autoptr(GPtrArray) raised = watch_engine_alerts(rig->engine, 0);
    const Alert *alert = raised->pdata[0];
    assert_string_equal(alert->watch, "acme");
    assert_int_equal(alert->hours, 1);
    assert_int_equal(alert->tally.hits, 3);
    assert_int_equal(alert->tally.total, HOURLY_STORIES + 3);
    assert_int_equal(alert->sources, 3);
    assert_true(alert->expected > 0 && alert->expected < 0.1);
    assert_int_equal(alert->story_count, 2);
    assert_null(strchr(alert->stories[0].title, '<'));
    assert_null(strchr(alert->stories[1].title, '<'));
    g_autoptr(GArray) overview = watch_engine_overview(rig->engine, 0, true);
    assert_true(g_array_index(overview, WatchOverview, 0).surprise > alert->surprise);
    assert_int_equal(g_array_index(overview, WatchOverview, 0).rows[OVERVIEW_HOURS - 1].hits,
                     BURST);

    rig_restart(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    g_autoptr(GPtrArray) kept = watch_engine_alerts(rig->engine, 0);
    assert_int_equal(kept->len, 1);
    json_auto_t *before = alert_to_json(alert, NULL);
    json_auto_t *after = alert_to_json(kept->pdata[0], NULL);
    assert_true(json_equal(before, after));
}

static void backfill_raises_none_even_if_the_spike_goes_on(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, 0);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "240");
}

static void a_spike_that_began_during_a_restart_fires(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    rig->caught_up = false;
    rig_restart(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "240", "240");
}

static void a_watch_that_lags_fires_for_live_stories_alone(NO_STATE)
{
    const uint8_t origins[] = {RECORD_STREAMED, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
        rig->delta_time_limit = ALWAYS_TOO_SLOW;
        rig_restart(rig);
        add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, origins[i]);
        assert_alerts(rig, origins[i] ? "240" : "", "240");
    }
}

static void post_semaphore(void *semaphore)
{
    sem_post(semaphore);
}

static void a_check_that_runs_out_of_time_ends_on_its_own_thread(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, 0);
    g_autoptr(Snapshot) snapshot = store_snapshot(rig->store);
    g_autoptr(Query) query = query_parse("acme", CORPUS_STORIES, NULL, NULL);
    const RuleCandidate candidate = {hour_of(rig->now),
                                     {{.hours = 1, .hits = {.count = BURST}, .surprise = 9}}};
    SpikeCheck *check =
        spike_check_new(&(RuleSubject){.query = query, .sensitivity = SENSITIVITY_NORMAL}, snapshot,
                        &candidate, true);
    g_autoptr(QueryContext) expired = query_context_new();
    query_context_set_deadline(expired, 1, NULL);
    spike_check_try(check, expired, HOUR_NO_START);
    assert_int_equal(check->stage, CHECK_TOO_SLOW);
    assert_true(!check->alert && !check->failure && check->last_spike == HOUR_NO_START);

    sem_t done;
    sem_init(&done, 0, 0);
    spike_check_start(check, post_semaphore, &done);
    sem_wait(&done);
    assert_int_equal(check->stage, CHECK_DONE);
    assert_int_equal(check->last_spike, candidate.hour);
    assert_int_equal(check->alert->sources, ALL_SOURCES);
    spike_check_free(check);
    sem_destroy(&done);
}

/* Returns the rig of a cluster's node that has seen a spike while it did not lead. */
static WatchRig *follower_after_spike(void)
{
    WatchRig *rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    rig->is_node = true;
    rig_restart(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "240");
    return rig;
}

static void a_spike_that_no_leader_saw_is_raised_by_the_next(NO_STATE)
{
    g_autoptr(WatchRig) rig = follower_after_spike();
    rig->leads = true;
    rig_settle(rig);
    assert_alerts(rig, "240", "240");

    g_autoptr(GPtrArray) saved = watch_engine_alerts(rig->engine, 0);
    g_autoptr(WatchRig) successor = follower_after_spike();
    alert_log_write(successor->directory, saved);
    successor->leads = true;
    rig_settle(successor);
    assert_alerts(successor, "240", "240");
}

static void the_first_backlog_raises_none(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig_watch(rig, "acme", "acme", NULL);
    set_hour(rig, LAST_HOUR);
    rig->caught_up = false;
    rig_restart(rig);
    add_background(rig, 0, LAST_HOUR + 1, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    rig->caught_up = true;
    rig_settle(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "240");
}

static void old_stories_on_the_stream_raise_none(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR - 30, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "210");
}

static void late_stories_fire_in_the_present(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR - 4, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "240", "236");
}

static void one_loud_source_is_no_spike_unless_it_is_the_feed(NO_STATE)
{
    g_autoptr(WatchRig) enough = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(enough, LAST_HOUR, 2 * BURST, 2, RECORD_STREAMED);
    assert_alerts(enough, "", "");
    g_autoptr(WatchRig) narrow = rig_with_history(LAST_HOUR, 1);
    add_burst(narrow, LAST_HOUR, 2, 1, RECORD_STREAMED);
    assert_alerts(narrow, "", "");
    add_burst(narrow, LAST_HOUR, 1, 1, RECORD_STREAMED);
    assert_alerts(narrow, "240", "240");
}

static void nothing_fires_during_the_warm_up(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(RULE_WARM_UP_HOURS, ALL_SOURCES);
    add_burst(rig, RULE_WARM_UP_HOURS, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "");
}

static void sensitivity_moves_every_threshold(NO_STATE)
{
    Sensitivity low;
    Sensitivity normal;
    Sensitivity high;
    assert_true(sensitivity_parse("low", &low, NULL) && sensitivity_parse(NULL, &normal, NULL) &&
                sensitivity_parse("2", &high, NULL));
    assert_true(normal.surprise == 3 && normal.factor == 2 && normal.sources == 3);
    assert_true(low.surprise > 3 && low.factor > 2 && low.sources > 3);
    assert_true(high.surprise < 3 && high.factor < 2 && high.sources == 2);
    const char *const wrong[] = {"", "0", "-1", "nan", "1x", "extreme", "11"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(sensitivity_parse(wrong[i], &low, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(surprise_is_the_binomial_tail),
        cmocka_unit_test(a_burst_fires_once_and_again_after_a_quiet_day),
        cmocka_unit_test(an_alert_tells_its_story_and_survives_a_restart),
        cmocka_unit_test(backfill_raises_none_even_if_the_spike_goes_on),
        cmocka_unit_test(a_spike_that_began_during_a_restart_fires),
        cmocka_unit_test(a_watch_that_lags_fires_for_live_stories_alone),
        cmocka_unit_test(a_check_that_runs_out_of_time_ends_on_its_own_thread),
        cmocka_unit_test(a_spike_that_no_leader_saw_is_raised_by_the_next),
        cmocka_unit_test(the_first_backlog_raises_none),
        cmocka_unit_test(old_stories_on_the_stream_raise_none),
        cmocka_unit_test(late_stories_fire_in_the_present),
        cmocka_unit_test(one_loud_source_is_no_spike_unless_it_is_the_feed),
        cmocka_unit_test(nothing_fires_during_the_warm_up),
        cmocka_unit_test(sensitivity_moves_every_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
