#include "tests/support/watch_rig.h"

#include "base/error.h"
#include "index/store/maintenance.h"
#include "tests/support/testing.h"

enum {
    STEP_STORIES = 12,
    STEP_KINDS = 40,
    ID_SIZE = 12
};

static SourceProgress read_progress(void *rig)
{
    return (SourceProgress){.caught_up = ((WatchRig *)rig)->caught_up};
}

static bool read_leadership(void *rig)
{
    return ((WatchRig *)rig)->leads;
}

static int64_t read_clock(void *rig)
{
    return ((WatchRig *)rig)->now;
}

static void offer(void *engine, Snapshot *snapshot)
{
    watch_engine_offer(engine, snapshot);
}

static bool uses_shards;

int rig_use_shards(NO_STATE)
{
    uses_shards = true;
    return 0;
}

static Snapshot *ask_shards(void *context, const ShardExchange *exchange, GError **error)
{
    WatchRig *rig = context;
    g_autoptr(Snapshot) whole = store_snapshot(rig->store);
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, RIG_SHARDS, &rig->faults);
    for (unsigned i = 0; i < RIG_SHARDS; i++)
        if (!shard_counter_report(rig->counters[i], sharded_snapshot_shard(sharded, i),
                                  slice_of_buffer(&exchange->requests[i]), &exchange->reports[i],
                                  error))
            return NULL;
    if (!rig->loses_reports)
        return g_steal_pointer(&sharded);
    g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "shard 2: its node does not answer");
    return NULL;
}

void rig_stop(WatchRig *rig)
{
    store_follow(rig->store, NULL, NULL);
    g_clear_pointer(&rig->engine, watch_engine_stop);
    for (unsigned i = 0; i < RIG_SHARDS; i++)
        g_clear_pointer(&rig->counters[i], shard_counter_free);
    g_clear_pointer(&rig->shared_list, shared_watch_list_free);
}

void rig_restart(WatchRig *rig)
{
    rig_stop(rig);
    rig->source = (ShardSource){RIG_SHARDS, ask_shards, rig};
    rig->shared_list = shared_watch_list_new(rig->directory, CORPUS_UNDECIDED);
    const WatchEngineConfig counting = {.directory = rig->directory,
                                        .shared_list = rig->shared_list,
                                        .retain = rig->shards_retain ?: rig->retain,
                                        .delta_time_limit = rig->delta_time_limit,
                                        .clock = read_clock,
                                        .context = rig};
    for (unsigned i = 0; uses_shards && i < RIG_SHARDS; i++)
        rig->counters[i] = shard_counter_new(&counting);
    const WatchEngineConfig config = {.directory = rig->directory,
                                      .retain = rig->retain,
                                      .delta_time_limit = rig->delta_time_limit,
                                      .raises_alerts = true,
                                      .sensitivity = SENSITIVITY_NORMAL,
                                      .progress = read_progress,
                                      .leads = rig->is_node ? read_leadership : NULL,
                                      .shards = uses_shards ? &rig->source : NULL,
                                      .clock = read_clock,
                                      .context = rig};
    g_autoptr(Snapshot) snapshot = store_snapshot(rig->store);
    rig->engine = watch_engine_start(&config, snapshot, NULL);
    assert_non_null(rig->engine);
    store_follow(rig->store, offer, rig->engine);
    rig_settle(rig);
}

WatchRig *rig_new(void)
{
    WatchRig *rig = g_new0(WatchRig, 1);
    rig->directory = scratch_new();
    rig->store = store_open(&(StoreConfig){.directory = rig->directory}, NULL);
    assert_non_null(rig->store);
    rig->now = time_of("2024-06-01T00:00:00Z");
    rig->caught_up = true;
    rig_restart(rig);
    return rig;
}

void rig_free(WatchRig *rig)
{
    rig_stop(rig);
    store_free(rig->store);
    scratch_remove(rig->directory);
    g_free(rig);
}

void rig_settle(WatchRig *rig)
{
    g_autoptr(GError) error = NULL;
    if (rig->engine && !watch_engine_sync(rig->engine, &error))
        fail_msg("%s", error->message);
}

void rig_watch(WatchRig *rig, const char *name, const char *query, const char *where)
{
    g_autoptr(GPtrArray) watches = watch_array_new();
    g_ptr_array_add(watches, watch_new(name, query, where));
    assert_true(watch_list_add(rig->directory, CORPUS_STORIES, watches, NULL));
}

void rig_unwatch(WatchRig *rig, const char *name)
{
    assert_true(watch_list_remove(rig->directory, (const char *const[]){name, NULL}, NULL, NULL));
}

static int64_t model_time(int hour)
{
    return time_of(MODEL_START) + hour * HOUR_MS;
}

static void change_stories(WatchRig *rig, GRand *random)
{
    Story stories[STEP_STORIES];
    char ids[STEP_STORIES][ID_SIZE];
    int count = g_rand_int_range(random, 1, STEP_STORIES);
    /* Each step touches only a few hours, so that the first and last hours both fill and empty. */
    int first_hour = g_rand_int_range(random, 0, MODEL_HOURS - 2);
    bool withdraws = g_rand_int_range(random, 0, 3) == 0;
    for (int i = 0; i < count; i++) {
        int slot = g_rand_int_range(random, 0, MODEL_STORIES);
        ModelStory *model = &rig->stories[slot];
        bool stays = model->live && g_rand_boolean(random);
        *model = (ModelStory){!withdraws,
                              stays ? model->hour : first_hour + g_rand_int_range(random, 0, 3),
                              g_rand_boolean(random), slot % 3 == 0};
        g_snprintf(ids[i], ID_SIZE, "%d", slot);
        stories[i] = (Story){.time = MODEL_START,
                             .after = model->hour * HOUR_MS + slot * SECOND_MS,
                             .title = model->oil ? "Oil rises" : "Gas falls",
                             .source = model->from_one ? "One" : "Two",
                             .id = ids[i],
                             .updated = ++rig->version,
                             .flags = withdraws ? RECORD_WITHDRAWN : 0};
    }
    stories_apply(rig->store, stories, (size_t)count);
}

static void prune_first_month(WatchRig *rig)
{
    int64_t october = time_of("2023-10-01T00:00:00Z");
    assert_true(store_prune(rig->store, october, &(PruneReport){0}, NULL));
    for (size_t i = 0; i < MODEL_STORIES; i++)
        rig->stories[i].live &= model_time(rig->stories[i].hour) >= october;
}

void rig_random_step(WatchRig *rig, GRand *random)
{
    int kind = g_rand_int_range(random, 0, STEP_KINDS);
    if (kind == 0)
        prune_first_month(rig);
    else if (kind <= 2)
        assert_true(store_commit(rig->store, NULL));
    else if (kind <= 4)
        assert_true(store_compact(rig->store, &(CompactReport){0}, NULL));
    else
        change_stories(rig, random);
}

void rig_describe(GString *text, int64_t time, int64_t hits, int64_t total)
{
    g_string_append_printf(text, "%g=%d/%d ", (double)(time - model_time(0)) / HOUR_MS, (int)hits,
                           (int)total);
}

char *rig_expected(const WatchRig *rig, bool oil, bool only_from_one)
{
    int hits[MODEL_HOURS] = {0};
    int totals[MODEL_HOURS] = {0};
    int newest = 0;
    for (size_t i = 0; i < MODEL_STORIES; i++) {
        const ModelStory *story = &rig->stories[i];
        if (story->live)
            newest = MAX(newest, story->hour);
        if (story->live && (story->from_one || !only_from_one)) {
            totals[story->hour]++;
            hits[story->hour] += story->oil == oil;
        }
    }
    GString *text = g_string_new(NULL);
    for (int hour = 0; hour < MODEL_HOURS; hour++)
        if (totals[hour] && (!rig->retain || (newest - hour) * HOUR_MS < rig->retain))
            rig_describe(text, model_time(hour), hits[hour], totals[hour]);
    return g_string_free(text, FALSE);
}
