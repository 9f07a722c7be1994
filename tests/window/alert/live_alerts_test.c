/* Live alerts, beside what spikes_find reports of the same stories. */
#include "tests/support/testing.h"
#include "tests/support/watch_rig.h"
#include "window/alert/alert_check.h"
#include "window/alert/alert_log.h"
#include "window/alert/rule.h"
#include "window/saved_array.h"

enum {
    DAYS = 10,
    HOURLY_STORIES = 8,
    BURST = 5,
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

/* The first title is plainly bad news to any model, so that no later story is a turn of tone. */
static void add_burst(WatchRig *rig, int hour, int count, int sources, uint8_t flags)
{
    static const char *const titles[] = {"Acme suffers a <b>terrible</b> collapse",
                                         "Acme shares plunge"};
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
    rig_settle(rig);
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

static GPtrArray *find_past(WatchRig *rig, TimeRange range, unsigned rules)
{
    g_autoptr(QueryContext) query_context = query_context_new();
    g_autoptr(Snapshot) snapshot = store_snapshot(rig->store);
    g_autoptr(Query) query = query_parse("acme", CORPUS_STORIES, NULL, NULL);
    return spikes_find(query_context, snapshot, &(Selection){query, NULL, range}, rules,
                       SENSITIVITY_NORMAL, NULL);
}

static void assert_past(WatchRig *rig, TimeRange range, const char *expected)
{
    g_autoptr(GPtrArray) alerts = find_past(rig, range, RULES_DEFAULT);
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

static void set_alerting(WatchRig *rig, const char *rules, const char *sensitivity)
{
    g_autoptr(GPtrArray) watches = watch_array_new();
    Watch *watch = watch_new("acme", "acme", NULL);
    g_ptr_array_add(watches, watch);
    assert_true(alerting_parse(&watch->alerting, (const char *const[]){rules, NULL}, sensitivity,
                               NULL, NULL));
    assert_true(watch_list_add(rig->directory, CORPUS_STORIES, watches, NULL));
    rig_settle(rig);
}

static void advance_to_hour(WatchRig *rig, int from, int to)
{
    set_hour(rig, to);
    add_background(rig, from + 1, to + 1, ALL_SOURCES);
}

static void a_burst_fires_once_and_again_after_a_quiet_day(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "240", "240");
    const int later[] = {LAST_HOUR + 20, LAST_HOUR + 40, LAST_HOUR + 100};
    for (size_t i = 0; i < G_N_ELEMENTS(later); i++) {
        advance_to_hour(rig, i ? later[i - 1] : LAST_HOUR, later[i]);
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
    assert_int_equal(alert->kind, ALERT_SPIKE);
    assert_int_equal(alert->fired_at, alert->time + 3);
    assert_int_equal(alert->hours, 1);
    assert_int_equal(alert->tally.hits, 3);
    assert_int_equal(alert->tally.total, 1 + 3);
    assert_int_equal(alert->sources, 3);
    assert_true(alert->expected > 0 && alert->expected < 0.1);
    assert_string_equal(alert->stories[0].title, "Acme suffers a terrible collapse");
    for (size_t i = 1; i < alert->story_count; i++)
        assert_string_not_equal(alert->stories[i].title, alert->stories[0].title);
    g_autoptr(GArray) overview =
        watch_engine_overview(rig->engine, &(OverviewRequest){.with_rows = true});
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
    add_burst(rig, LAST_HOUR, 2 * BURST, ALL_SOURCES, 0);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    rig_restart(rig);
    assert_alerts(rig, "", "240 240");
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

static void a_spike_that_was_stored_but_not_tested_fires_once(NO_STATE)
{
    const uint8_t origins[] = {RECORD_STREAMED, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
        rig_stop(rig);
        add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, origins[i]);
        advance_to_hour(rig, LAST_HOUR, LAST_HOUR + 5);
        for (int start = 0; start < 2; start++) {
            rig_restart(rig);
            assert_alerts(rig, origins[i] ? "240" : "", "240");
        }
    }
}

static void a_spike_from_before_the_watch_raises_none(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    rig_unwatch(rig, "acme");
    rig_settle(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    set_alerting(rig, "spike every", NULL);
    rig_restart(rig);
    assert_alerts(rig, "", "240");
}

static void a_backfill_does_not_silence_live_stories(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    Story stories[ALL_SOURCES + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(stories); i++)
        stories[i] = (Story){.time = MODEL_START,
                             .after = LAST_HOUR * HOUR_MS + 1,
                             .title = i ? "Acme falls" : "Snow",
                             .source = SOURCES[i % ALL_SOURCES],
                             .flags = i ? RECORD_STREAMED : 0};
    stories_apply(rig->store, stories, G_N_ELEMENTS(stories));
    rig_settle(rig);
    assert_alerts(rig, "240", "240");
}

static void a_story_that_grows_severalfold_fires_again(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, 3, ALL_SOURCES, RECORD_STREAMED);
    advance_to_hour(rig, LAST_HOUR, LAST_HOUR + 2);
    add_burst(rig, LAST_HOUR + 2, 8, ALL_SOURCES, RECORD_STREAMED);
    rig_restart(rig);
    assert_alerts(rig, "240", "240");
    add_burst(rig, LAST_HOUR + 2, 20, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "240 242", "240 242");
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(rig->engine, 0);
    assert_int_equal(((const Alert *)alerts->pdata[1])->escalation, ESCALATION_GREW);
}

static void a_watch_has_its_own_rules_and_sensitivity(NO_STATE)
{
    const char *const cases[][3] = {
        {"spike", NULL, "240"}, {"spike", "low", ""}, {"tone", NULL, ""}, {"none", "high", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
        set_alerting(rig, cases[i][0], cases[i][1]);
        add_burst(rig, LAST_HOUR, 3, ALL_SOURCES, RECORD_STREAMED);
        assert_alerts(rig, cases[i][2], "240");
    }
}

static void an_alert_of_format_1_is_kept_and_not_repeated(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    rig_stop(rig);
    json_auto_t *log = json_loads(
        "[{\"id\":1696874700000,\"time\":\"2023-10-09T18:00:00Z\",\"watch\":\"acme\","
        "\"query\":\"acme\",\"where\":null,\"hours\":1,\"hits\":3,\"total\":11,\"expected\":0.02,"
        "\"surprise\":5.9,\"tone\":null,\"sources\":3,\"stories\":[],\"tone_sum\":0,\"judged\":0}]",
        0, NULL);
    assert_true(saved_array_write(rig->directory, "alerts", log, NULL));
    rig_restart(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "240", "240");
    g_autoptr(GPtrArray) kept = alert_log_read(rig->directory);
    json_auto_t *shown = alert_to_json(kept->pdata[0], NULL);
    assert_string_equal(json_string_value(json_object_get(shown, "kind")), "spike");
    assert_string_equal(json_string_value(json_object_get(shown, "fired_at")),
                        "2023-10-09T18:05:00Z");
    assert_true(json_is_null(json_object_get(shown, "negative")));
}

/* Adds a story that is `age` older than the clock, and is known by its URL. */
static void add_story(WatchRig *rig, const char *title, const char *url, int64_t age, uint8_t flags)
{
    const Story story = {.time = MODEL_START,
                         .after = LAST_HOUR * HOUR_MS + HOUR_MS / 2 - age,
                         .title = title,
                         .source = "Wire",
                         .url = url,
                         .updated = ++rig->version,
                         .flags = flags};
    stories_apply(rig->store, &story, 1);
    rig_settle(rig);
}

static void assert_batches(const GPtrArray *alerts, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        assert_int_equal(alert->kind, ALERT_STORY);
        for (size_t j = 0; j < alert->story_count; j++)
            g_string_append_printf(text, "%s%s", j ? " " : "[", alert->stories[j].url);
        g_string_append_c(text, ']');
    }
    assert_string_equal(text->str, expected);
}

static void assert_batches_after_a_pause(WatchRig *rig, const char *expected)
{
    rig->now += LIMIT_BATCH_INTERVAL_MS;
    rig_settle(rig);
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(rig->engine, 0);
    assert_batches(alerts, expected);
}

static void every_reports_each_new_story_once(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_story(rig, "Acme was here before", "before", 0, RECORD_STREAMED);
    set_alerting(rig, "every", NULL);
    add_story(rig, "Acme opens a plant", "a", 9, RECORD_STREAMED);
    add_story(rig, "ACME opens a plant!", "copy", 8, RECORD_STREAMED);
    add_story(rig, "Acme names a chief", "b", 7, RECORD_STREAMED);
    add_story(rig, "Acme came late", "late", 5 * HOUR_MS, RECORD_STREAMED);
    add_story(rig, "Acme is from an archive", "archive", 6, 0);
    add_story(rig, "Acme is old news", "old", 30 * HOUR_MS, RECORD_STREAMED);
    assert_batches_after_a_pause(rig, "[a][late b]");

    add_story(rig, "Acme opens a large plant", "a", 9, RECORD_STREAMED);
    add_story(rig, "Acme waits for its batch", "c", 5, RECORD_STREAMED);
    rig_stop(rig);
    add_story(rig, "Acme was missed", "d", 4, RECORD_STREAMED);
    add_story(rig, "Acme names a chief", "copy2", 3, RECORD_STREAMED);
    for (int start = 0; start < 2; start++) {
        rig_restart(rig);
        assert_batches_after_a_pause(rig, "[a][late b][c d]");
    }
    /* The first story has been edited since, so its copy is none any more. */
    g_autoptr(GPtrArray) past =
        find_past(rig, (TimeRange){rig->now - 6 * HOUR_MS, TIME_NO_END}, RULE_EVERY);
    assert_batches(past, "[late][a][copy b archive c d before]");
}

static void add_flood(WatchRig *rig, int count)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    g_autofree Story *stories = g_new(Story, count);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(titles, g_strdup_printf("Acme %d", (int)++rig->version));
        stories[i] = (Story){.time = MODEL_START,
                             .after = LAST_HOUR * HOUR_MS + rig->version,
                             .title = titles->pdata[i],
                             .flags = RECORD_STREAMED};
    }
    stories_apply(rig->store, stories, (size_t)count);
    rig->now += LIMIT_BATCH_INTERVAL_MS;
    rig_settle(rig);
}

static void a_flood_is_counted_in_full_and_not_repeated(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    set_alerting(rig, "every", NULL);
    add_flood(rig, LIMIT_SEEN_KEYS);
    rig_restart(rig);
    add_flood(rig, 1);
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(rig->engine, 0);
    assert_int_equal(alerts->len, LIMIT_BATCH_ALERTS + 1);
    int64_t counted = 0;
    for (guint i = 0; i < alerts->len; i++)
        counted += ((const Alert *)alerts->pdata[i])->tally.hits;
    assert_int_equal(counted, LIMIT_SEEN_KEYS + 1);
}

static void batches_do_not_push_out_other_alerts(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    g_autoptr(GPtrArray) saved = watch_engine_alerts(rig->engine, 0);
    rig_stop(rig);
    for (int i = 1; i <= LIMIT_ALERTS_KEPT; i++) {
        Alert *batch = alert_new();
        *batch = (Alert){.id = rig->now + i,
                         .kind = ALERT_STORY,
                         .watch = g_strdup("b"),
                         .query = g_strdup("b")};
        g_ptr_array_add(saved, batch);
    }
    json_auto_t *memories = json_object();
    alert_log_write(rig->directory, saved, memories);
    rig_restart(rig);
    set_alerting(rig, "every", NULL);
    add_flood(rig, 1);
    g_autoptr(GPtrArray) kept = alert_log_read(rig->directory);
    assert_int_equal(kept->len, LIMIT_ALERTS_KEPT + 1);
    assert_int_equal(((const Alert *)kept->pdata[0])->kind, ALERT_SPIKE);
    assert_int_equal(((const Alert *)kept->pdata[1])->id, ((const Alert *)saved->pdata[2])->id);
}

/* Adds an hour of stories in time order and in batches of random size. The engine may be stopped
 * while a batch is added. */
static void add_random_hour(WatchRig *rig, GRand *random, int hour, double share)
{
    static const char *const titles[] = {"Acme recalls anvils", "Acme anvils are recalled",
                                         "Acme names a chief", "New chief for Acme"};
    Story stories[HOURLY_STORIES];
    for (int i = 0; i < HOURLY_STORIES; i++)
        stories[i] =
            (Story){.time = MODEL_START,
                    .after = hour * HOUR_MS + i * HOUR_MS / HOURLY_STORIES,
                    .title = g_rand_double(random) < share
                                 ? titles[g_rand_int_range(random, 0, G_N_ELEMENTS(titles))]
                                 : "Rain",
                    .source = SOURCES[g_rand_int_range(random, 0, ALL_SOURCES)],
                    .flags = RECORD_STREAMED};
    set_hour(rig, hour);
    for (int done = 0, count = 0; done < HOURLY_STORIES; done += count) {
        count = g_rand_int_range(random, 1, HOURLY_STORIES - done + 1);
        bool stops = g_rand_int_range(random, 0, 20) == 0;
        if (stops)
            rig_stop(rig);
        stories_apply(rig->store, stories + done, (size_t)count);
        if (stops)
            rig_restart(rig);
        rig_settle(rig);
    }
}

/* The live engine has no later story to use, so this also shows that spikes_find uses none. */
static void live_alerts_are_those_of_the_past(NO_STATE)
{
    static const double shares[] = {0, 0, 0, 0.02, 0.1, 0.3, 0.9};
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    double share = 0;
    for (int hour = LAST_HOUR + 1; hour < LAST_HOUR + 12 * DAY_HOURS; hour++) {
        if (g_rand_int_range(random, 0, 8) == 0)
            share = shares[g_rand_int_range(random, 0, G_N_ELEMENTS(shares))];
        add_random_hour(rig, random, hour, share);
    }
    g_autoptr(GPtrArray) live = watch_engine_alerts(rig->engine, 0);
    g_autoptr(GPtrArray) past = find_past(rig, TIME_RANGE_ALL, RULES_DEFAULT);
    assert_int_equal(live->len, past->len);
    guint escalations = 0;
    for (guint i = 0; i < live->len; i++) {
        json_auto_t *raised = alert_to_json(live->pdata[i], NULL);
        json_auto_t *found = alert_to_json(past->pdata[i], NULL);
        json_object_update_new(raised, json_pack("{si sn}", "id", 0, "watch"));
        assert_true(json_equal(raised, found));
        escalations += ((const Alert *)live->pdata[i])->escalation != ESCALATION_NONE;
    }
    assert_true(escalations >= 2 && live->len > escalations);
}

static void post_semaphore(void *semaphore)
{
    sem_post(semaphore);
}

static void a_check_that_runs_out_of_time_ends_on_its_own_thread(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    g_autoptr(Snapshot) snapshot = store_snapshot(rig->store);
    g_autoptr(Query) query = query_parse("acme", CORPUS_STORIES, NULL, NULL);
    Hour hour = hour_of(rig->now);
    AlertCheck *check =
        alert_check_new(&(AlertSubject){.query = query, .rules = RULE_EVERY, .mode = SCAN_LIVE},
                        snapshot, (CheckHours){HOUR_NO_END, hour, hour + 1, hour}, &(HourSeries){0},
                        &(HourSeries){0}, &(AlertMemory){.episode = EPISODE_NONE});
    g_autoptr(QueryContext) expired = query_context_new();
    query_context_set_deadline(expired, 1, NULL);
    alert_check_try(check, expired);
    assert_int_equal(check->stage, CHECK_TOO_SLOW);
    assert_true(check->alerts->len == 0 && !check->failure && !check->memory.seen);

    sem_t done;
    sem_init(&done, 0, 0);
    alert_check_start(check, post_semaphore, &done);
    sem_wait(&done);
    assert_int_equal(check->stage, CHECK_DONE);
    assert_int_equal(((const Alert *)check->alerts->pdata[0])->story_count, 2);
    alert_check_free(check);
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
    advance_to_hour(rig, LAST_HOUR, LAST_HOUR + 2);
    return rig;
}

static void a_spike_that_no_leader_saw_is_raised_by_the_next(NO_STATE)
{
    g_autoptr(WatchRig) rig = follower_after_spike();
    rig->leads = true;
    rig_settle(rig);
    assert_alerts(rig, "240", "240");

    json_auto_t *saved = saved_array_read(rig->directory, "alerts", NULL);
    g_autoptr(WatchRig) successor = follower_after_spike();
    assert_true(saved_array_write(successor->directory, "alerts", saved, NULL));
    successor->leads = true;
    rig_settle(successor);
    assert_alerts(successor, "240", "240");
}

static void the_first_backlog_raises_none(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig_stop(rig);
    rig_watch(rig, "acme", "acme", NULL);
    set_hour(rig, LAST_HOUR);
    rig->caught_up = false;
    rig_restart(rig);
    add_background(rig, 0, LAST_HOUR + 1, ALL_SOURCES);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    rig->caught_up = true;
    rig_settle(rig);
    rig_restart(rig);
    add_burst(rig, LAST_HOUR, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "240");
}

static void old_stories_on_the_stream_raise_none(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR - 30, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "", "210");
}

static void late_stories_fire_in_their_own_hour(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    add_burst(rig, LAST_HOUR - 4, BURST, ALL_SOURCES, RECORD_STREAMED);
    assert_alerts(rig, "236", "236");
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

static void a_spike_fires_once_while_its_shards_change_hands(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_with_history(LAST_HOUR, ALL_SOURCES);
    rig->faults.failed_fetches = 2;
    for (int i = 0; i < 2 * RIG_SHARDS; i++) {
        shard_counter_reset(rig->counters[i % RIG_SHARDS]);
        add_burst(rig, LAST_HOUR, ALL_SOURCES, ALL_SOURCES, RECORD_STREAMED);
        if (i == 0)
            assert_int_equal(rig->faults.failed_fetches, 0);
    }
    g_autoptr(GPtrArray) past = find_past(rig, TIME_RANGE_ALL, RULES_DEFAULT);
    g_autofree char *hours = hours_of(past);
    assert_true(g_str_has_prefix(hours, "240"));
    assert_alerts(rig, hours, hours);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_fires_once_and_again_after_a_quiet_day),
        cmocka_unit_test(an_alert_tells_its_story_and_survives_a_restart),
        cmocka_unit_test(backfill_raises_none_even_if_the_spike_goes_on),
        cmocka_unit_test(a_spike_that_began_during_a_restart_fires),
        cmocka_unit_test(a_watch_that_lags_fires_for_live_stories_alone),
        cmocka_unit_test(a_spike_that_was_stored_but_not_tested_fires_once),
        cmocka_unit_test(a_spike_from_before_the_watch_raises_none),
        cmocka_unit_test(a_backfill_does_not_silence_live_stories),
        cmocka_unit_test(a_story_that_grows_severalfold_fires_again),
        cmocka_unit_test(a_watch_has_its_own_rules_and_sensitivity),
        cmocka_unit_test(an_alert_of_format_1_is_kept_and_not_repeated),
        cmocka_unit_test(every_reports_each_new_story_once),
        cmocka_unit_test(a_flood_is_counted_in_full_and_not_repeated),
        cmocka_unit_test(batches_do_not_push_out_other_alerts),
        cmocka_unit_test(live_alerts_are_those_of_the_past),
        cmocka_unit_test(a_check_that_runs_out_of_time_ends_on_its_own_thread),
        cmocka_unit_test(a_spike_that_no_leader_saw_is_raised_by_the_next),
        cmocka_unit_test(the_first_backlog_raises_none),
        cmocka_unit_test(old_stories_on_the_stream_raise_none),
        cmocka_unit_test(late_stories_fire_in_their_own_hour),
        cmocka_unit_test(one_loud_source_is_no_spike_unless_it_is_the_feed),
        cmocka_unit_test(nothing_fires_during_the_warm_up),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    const struct CMUnitTest handovers[] = {
        cmocka_unit_test(a_spike_fires_once_while_its_shards_change_hands),
    };
    failures += cmocka_run_group_tests_name("with shards", tests, rig_use_shards, NULL);
    return failures + cmocka_run_group_tests(handovers, rig_use_shards, NULL);
}
