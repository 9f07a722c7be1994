/* Which version of a story stands: stated cases, then random histories against a naive model. */
#include "index/segment/builder.h"
#include "index/store/maintenance.h"
#include "index/store/merge.h"
#include "index/store/volume.h"
#include "index/time/calendar.h"
#include "tests/support/stores.h"

enum {
    GONE = RECORD_WITHDRAWN,
    LIVE = RECORD_STREAMED,
    FIRST = RECORD_KEEP_FIRST,
};

#define VERSION(text, ...)                                                                         \
    {                                                                                              \
        .url = "u", .title = text, __VA_ARGS__                                                     \
    }

static const struct {
    Story first;
    Story second;
    const char *stands;
    Outcome outcome; /* of the second */
} DUELS[] = {
    {VERSION("a"), VERSION("a"), "a", OUTCOME_UNCHANGED},
    {VERSION("a"), VERSION("b"), "b", OUTCOME_REPLACED},
    {VERSION("a", .updated = 2), VERSION("b", .updated = 1), "a", OUTCOME_UNCHANGED},
    {VERSION("a", .updated = 1), VERSION("b", .updated = 2), "b", OUTCOME_REPLACED},
    {VERSION("a"), VERSION("a", .flags = GONE), "", OUTCOME_DELETED},
    {VERSION("a", .updated = 2), VERSION("a", .updated = 1, .flags = GONE), "a", OUTCOME_UNCHANGED},
    {VERSION("a", .flags = GONE), VERSION("b", .flags = LIVE), "", OUTCOME_UNCHANGED},
    {VERSION("a", .flags = GONE), VERSION("a", .flags = GONE), "", OUTCOME_UNCHANGED},
    {VERSION("a", .flags = GONE), VERSION("b", .updated = 1), "b", OUTCOME_ADDED},
    {VERSION("a", .flags = LIVE), VERSION("b"), "a", OUTCOME_UNCHANGED},
    {VERSION("a", .flags = LIVE), VERSION("b", .updated = 1), "b", OUTCOME_REPLACED},
    {VERSION("a", .flags = LIVE), VERSION("b", .flags = LIVE), "b", OUTCOME_REPLACED},
    {VERSION("a", .flags = LIVE), VERSION("a", .flags = GONE), "", OUTCOME_DELETED},
    {VERSION("a"), VERSION("b", .flags = LIVE), "b", OUTCOME_REPLACED},
    {VERSION("a"), VERSION("b", .updated = 1, .flags = FIRST), "a", OUTCOME_UNCHANGED},
    {VERSION("a"), VERSION("a", .flags = FIRST | GONE), "", OUTCOME_DELETED},
    {VERSION("a"), VERSION("b", .after = 1), "a|b", OUTCOME_ADDED},
    {VERSION("a"), VERSION("b", .source = "other"), "a|b", OUTCOME_ADDED},
    {VERSION("a", .id = "7"), VERSION("b", .id = "7", .time = SEPTEMBER), "b", OUTCOME_REPLACED},
    {VERSION("a", .id = "7", .time = NOVEMBER), VERSION("a", .id = "7", .flags = GONE), "",
     OUTCOME_DELETED},
};

static void note_outcome(void *outcomes, uint64_t arrival, Outcome outcome)
{
    ((Outcome *)outcomes)[arrival] = outcome;
}

/* Deals the stories out to several builders, as workers take them. */
static void apply_dealt(Store *store, const Story *stories, size_t count, size_t builders,
                        Outcome *outcomes)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(SealedSegment));
    g_autoptr(SegmentBuilder) builder = segment_builder_new(NULL);
    for (size_t hand = builders; hand-- > 0;) {
        for (size_t i = hand; i < count; i += builders) {
            g_autofree Record *record = story_record(&stories[i]);
            segment_builder_add(builder, record, i);
        }
        GArray *sealed = segment_builder_seal(builder);
        g_array_append_vals(segments, sealed->data, sealed->len);
        g_ptr_array_add(owners, sealed);
    }
    StoreRound round = {.segments = segments, .count = note_outcome, .context = outcomes};
    assert_true(store_apply(store, &round, NULL));
}

typedef enum {
    IN_ONE_SEGMENT,
    IN_ONE_ROUND,
    IN_TWO_ROUNDS,
    ACROSS_A_MERGE_AND_RESTART,
    MEETINGS,
} Meeting;

static void two_versions_are_decided_alike_wherever_they_meet(NO_STATE)
{
    for (size_t i = 0; i < G_N_ELEMENTS(DUELS) * MEETINGS; i++) {
        Meeting meeting = i % MEETINGS;
        Story pair[] = {DUELS[i / MEETINGS].first, DUELS[i / MEETINGS].second};
        Outcome outcomes[2];
        char *directory = scratch_new();
        Store *store = open_store(directory);
        if (meeting < IN_TWO_ROUNDS)
            apply_dealt(store, pair, 2, meeting == IN_ONE_SEGMENT ? 1 : 2, outcomes);
        else
            apply_dealt(store, pair, 1, 1, outcomes);
        if (meeting == ACROSS_A_MERGE_AND_RESTART) {
            stories_apply(store, STORIES({.url = "unseen", .flags = GONE}));
            compact_store(store);
            store_free(store);
            store = open_store(directory);
        }
        if (meeting >= IN_TWO_ROUNDS)
            apply_dealt(store, pair + 1, 1, 1, outcomes + 1);
        assert_visible(store, DUELS[i / MEETINGS].stands);
        assert_int_equal(outcomes[1], DUELS[i / MEETINGS].outcome);
        store_free(store);
        scratch_remove(directory);
    }
}

static void backfill_does_not_undo_what_the_stream_has_confirmed(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    Outcome outcomes[3];
    apply_dealt(store, STORIES(VERSION("a"), VERSION("a", .flags = LIVE), VERSION("b")), 1,
                outcomes);
    assert_visible(store, "a");
    assert_int_equal(outcomes[1], OUTCOME_UNCHANGED);
}

static void a_tombstone_lasts_until_its_month_is_pruned(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES(VERSION("a", .flags = GONE)));
    stories_apply(store, STORIES({.title = "other"}));
    compact_store(store);
    stories_apply(store, STORIES(VERSION("a")));
    assert_visible(store, "other");
    assert_true(store_prune(store, time_of(NOVEMBER), &(PruneReport){0}, NULL));
    stories_apply(store, STORIES(VERSION("a")));
    assert_visible(store, "a");
}

static void a_merge_keeps_the_deletions_that_land_while_it_runs(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES(VERSION("old"), {.title = "kept"}));
    stories_apply(store, STORIES({.title = "withdrawn"}, {.title = "also kept"}));
    g_autoptr(Merge) merge = merge_plan(store, (MergeSearch){MERGE_FULL, INT64_MIN, 0});
    assert_true(merge_run(merge, NULL));
    stories_apply(store, STORIES(VERSION("new"), {.title = "withdrawn", .flags = GONE}));
    merge_finish(merge, store);
    assert_int_equal(store_statistics(store).merges, 1);
    assert_visible(store, "also kept|kept|new");
}

/* The model: each identity's standing version, in a plain array. */
enum {
    IDENTITIES = 120,
    FLOATING_EVERY = 3,
    MONTHS = 4,
    MONTH_DAYS = 31,
    TITLES = 3,
    ROUND_MAX = 40,
    NAME_SIZE = 16,
    SEEDS = 12,
    STEPS = 120,
};

typedef struct {
    Story story[IDENTITIES];
    bool seen[IDENTITIES];
} Model;

typedef struct {
    GRand *random;
    GStringChunk *texts;
    const char *directory;
    Store *store;
    Merge *merge; /* under way */
    Model visible;
    Model durable;
} World;

static int pick(World *world, int bound)
{
    return g_rand_int_range(world->random, 0, bound);
}

static const char *numbered(World *world, int first, int second)
{
    g_autofree char *text = g_strdup_printf("n%d v%d", first, second);
    return g_string_chunk_insert_const(world->texts, text);
}

static Story random_story(World *world, int identity)
{
    static const uint8_t flags[] = {0, 0, 0, LIVE, LIVE, LIVE, GONE, GONE | LIVE, FIRST};
    bool floats = identity % FLOATING_EVERY == 0;
    return (Story){
        .after = (floats ? pick(world, MONTHS) : identity % MONTHS) * MONTH_DAYS * DAY_MS +
                 identity / 2 * HOUR_MS,
        .title = numbered(world, identity, pick(world, TITLES)),
        .url = numbered(world, identity, 0),
        .id = floats ? numbered(world, identity, 0) : NULL,
        .updated = world->visible.story[identity].updated + pick(world, 4) / 3 * pick(world, 3) -
                   (world->visible.story[identity].updated > 0 && pick(world, 4) == 0),
        .flags = flags[pick(world, G_N_ELEMENTS(flags))],
    };
}

/* The order of strength, apart from --keep first. The later arrival wins a tie. */
static int64_t strength(const Story *story)
{
    return story->updated * 3 + (story->flags & GONE ? 2 : story->flags & LIVE ? 1 : 0);
}

static Outcome model_take(Model *model, int identity, Story story)
{
    Story old = model->story[identity];
    bool seen = model->seen[identity];
    bool stood = seen && !(old.flags & GONE);
    bool same = old.title == story.title && old.after == story.after;
    if (seen && (strength(&story) < strength(&old) || (stood && story.flags == FIRST) ||
                 (!stood && strength(&story) == strength(&old))))
        return OUTCOME_UNCHANGED;
    model->story[identity] = story;
    model->seen[identity] = true;
    if (story.flags & GONE)
        return stood || !seen ? OUTCOME_DELETED : OUTCOME_UNCHANGED;
    if (!stood)
        return OUTCOME_ADDED;
    return same ? OUTCOME_UNCHANGED : OUTCOME_REPLACED;
}

static void assert_matches(const Snapshot *snapshot, const Model *model)
{
    Story standing[IDENTITIES];
    size_t count = 0;
    for (int i = 0; i < IDENTITIES; i++) {
        if (model->seen[i] && !(model->story[i].flags & GONE))
            standing[count++] = model->story[i];
    }
    g_autoptr(Snapshot) naive = stories_snapshot(standing, count, 0, NULL);
    g_autofree char *expected = snapshot_titles(naive, NULL);
    g_autofree char *found = snapshot_titles(snapshot, NULL);
    assert_string_equal(found, expected);
    g_autoptr(GArray) expected_days = volume_by_day(naive, NULL);
    g_autoptr(GArray) days = volume_by_day(snapshot, NULL);
    assert_int_equal(days->len, expected_days->len);
    assert_true(!days->len || !memcmp(days->data, expected_days->data, days->len * sizeof(Volume)));
    for (size_t i = 0; i < snapshot->part_count; i++)
        count -= snapshot->parts[i].live;
    assert_int_equal(count, 0);
}

static void step_round(World *world)
{
    Story stories[ROUND_MAX];
    Outcome expected[ROUND_MAX];
    Outcome outcomes[ROUND_MAX];
    size_t count = 1 + pick(world, pick(world, 2) ? ROUND_MAX : 3);
    for (size_t i = 0; i < count; i++) {
        int identity = pick(world, IDENTITIES);
        stories[i] = random_story(world, identity);
        expected[i] = model_take(&world->visible, identity, stories[i]);
    }
    apply_dealt(world->store, stories, count, 1 + pick(world, 3), outcomes);
    assert_memory_equal(outcomes, expected, count * sizeof(Outcome));
}

static void step_commit(World *world)
{
    commit_store(world->store);
    world->durable = world->visible;
    assert_int_equal(count_files(world->directory, SEGMENT_FILES),
                     store_statistics(world->store).segments);
}

static void step_merge(World *world)
{
    if (world->merge) {
        assert_true(merge_run(world->merge, NULL));
        merge_finish(world->merge, world->store);
        g_clear_pointer(&world->merge, merge_free);
        return;
    }
    int64_t from = time_of(SEPTEMBER) + pick(world, MONTHS) * MONTH_DAYS * DAY_MS;
    world->merge = merge_plan(world->store, (MergeSearch){pick(world, MERGE_FULL + 1), from, 0});
}

static void step_rare(World *world)
{
    int64_t november = time_of("2023-11-01T00:00:00Z");
    switch (pick(world, 3)) {
    case 0:
        g_clear_pointer(&world->merge, merge_free);
        store_free(world->store);
        world->store = open_store(world->directory);
        world->visible = world->durable;
        return;
    case 1:
        compact_store(world->store);
        break;
    default:
        assert_true(store_prune(world->store, november, &(PruneReport){0}, NULL));
        for (int i = 0; i < IDENTITIES; i++) {
            if (time_of(STORY_DEFAULT_TIME) + world->visible.story[i].after < november)
                world->visible.seen[i] = false;
        }
    }
    step_commit(world);
}

static void random_histories_match_a_naive_model(NO_STATE)
{
    static void (*const steps[])(World *) = {step_round, step_round, step_round,  step_round,
                                             step_merge, step_merge, step_commit, step_rare};
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        char *directory = scratch_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GStringChunk) texts = g_string_chunk_new(NAME_SIZE);
        World world = {random, texts, directory, .store = open_store(directory)};
        for (int i = 0; i < STEPS; i++) {
            steps[pick(&world, G_N_ELEMENTS(steps))](&world);
            g_autoptr(Snapshot) snapshot = store_snapshot(world.store);
            assert_matches(snapshot, &world.visible);
        }
        merge_free(world.merge);
        store_free(world.store);
        scratch_remove(directory);
    }
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_versions_are_decided_alike_wherever_they_meet),
        DIRECTORY_TEST(backfill_does_not_undo_what_the_stream_has_confirmed),
        DIRECTORY_TEST(a_tombstone_lasts_until_its_month_is_pruned),
        DIRECTORY_TEST(a_merge_keeps_the_deletions_that_land_while_it_runs),
        cmocka_unit_test(random_histories_match_a_naive_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
