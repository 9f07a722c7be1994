#include "window/hourly/joint_count.h"

#include "index/query/support/context_internal.h"
#include "index/segment/builder.h"
#include "index/store/tone_cache.h"
#include "tests/support/naive_queries.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

enum {
    STORY_COUNT = 300,
    SUBJECTS = 200,
    FEW_SUBJECTS = 3,
    HOURS = 6,
};

typedef struct {
    Model models[STORY_COUNT];
    SnapshotPart part;
    GArray *delta;
    CountSubject subjects[SUBJECTS];
    HourSeries expected[SUBJECTS];
} World;

static Hour first_hour(void)
{
    return hour_of(time_of(STORY_DEFAULT_TIME));
}

static void add_stories(World *world)
{
    Story stories[STORY_COUNT];
    for (size_t i = 0; i < STORY_COUNT; i++) {
        stories[i] = naive_story(&world->models[i]);
        world->models[i].hour = (int)(i * HOURS / STORY_COUNT);
        stories[i].after = world->models[i].hour * HOUR_MS + pick(3);
    }
    g_autoptr(GArray) all = stories_seal(stories, STORY_COUNT);
    const SealedSegment *sealed = &g_array_index(all, SealedSegment, 0);
    for (uint32_t story = 0; story < STORY_COUNT; story++)
        naive_note_stored(&world->models[sealed->arrivals[story]], sealed->segment, story);
    world->part = (SnapshotPart){segment_ref(sealed->segment), NULL, STORY_COUNT};
    world->delta = delta_between(NULL, &(Snapshot){&world->part, 1}, NULL);
}

/* One subject in ten counts totals. */
static void add_subject(World *world, size_t number)
{
    const NaiveQuery *query = pick(10) ? naive_query(1 + pick(2)) : NULL;
    const NaiveQuery *where = pick(4) ? NULL : naive_query(1);
    int from = pick(2) * pick(HOURS);
    world->subjects[number] =
        (CountSubject){query ? naive_parse(query) : NULL, where ? naive_parse(where) : NULL,
                       first_hour() + from, HOUR_NO_END};
    for (const Model *model = world->models; model < world->models + STORY_COUNT; model++) {
        int tone = 0;
        if (model->hour < from || (where && !naive_matches(where, model, &tone)) ||
            (query && !naive_matches(query, model, &tone)))
            continue;
        HourCell *cell = hours_last(&world->expected[number], first_hour() + model->hour);
        cell->count++;
        if (query && tone != TONE_UNKNOWN) {
            cell->scored++;
            cell->negative += tone < -TONE_NEUTRAL_MAX;
            cell->tone_sum += tone;
        }
    }
}

static int make_world(void **state)
{
    naive_start(1);
    World *world = *state = own(g_new0(World, 1));
    add_stories(world);
    for (size_t i = 0; i < SUBJECTS; i++)
        add_subject(world, i);
    return 0;
}

static int free_world(void **state)
{
    World *world = *state;
    for (size_t i = 0; i < SUBJECTS; i++) {
        g_clear_pointer((Query **)&world->subjects[i].query, query_unref);
        g_clear_pointer((Query **)&world->subjects[i].where, query_unref);
        hours_clear(&world->expected[i]);
    }
    g_array_unref(world->delta);
    segment_unref(world->part.segment);
    naive_finish();
    return 0;
}

static void assert_counts(const HourSeries *found, const HourSeries *expected)
{
    assert_int_equal(found->count, expected->count);
    for (uint32_t i = 0; i < found->count; i++) {
        assert_int_equal(found->cells[i].hour, expected->cells[i].hour);
        assert_int_equal(found->cells[i].count, expected->cells[i].count);
        assert_int_equal(found->cells[i].scored, expected->cells[i].scored);
        assert_int_equal(found->cells[i].negative, expected->cells[i].negative);
        assert_int_equal(found->cells[i].tone_sum, expected->cells[i].tone_sum);
    }
}

/* Counts the first subjects. If `has_late` is set, every other one is given no time. */
static void check(const World *world, size_t count, bool in_slices, bool has_late)
{
    g_autoptr(QueryContext) context = query_context_new();
    context->divides_finely = context->wants_helpers = in_slices;
    g_auto(Counting) counting = {0};
    counting_init(&counting, context, CORPUS_STORIES);
    g_autofree CountAttempt *attempts = g_new0(CountAttempt, count);
    for (size_t i = 0; i < count; i++) {
        attempts[i].subject = &world->subjects[i];
        attempts[i].time_left = has_late && i % 2 ? -1 : G_TIME_SPAN_HOUR;
    }
    joint_count(&counting, world->delta, attempts, count);
    for (size_t i = 0; i < count; i++) {
        if (has_late && i % 2) {
            assert_true(g_error_matches(attempts[i].failure, TIDINGS_ERROR, ERROR_UNAVAILABLE));
        } else {
            assert_null(attempts[i].failure);
            assert_counts(&attempts[i].counts, &world->expected[i]);
        }
        hours_clear(&attempts[i].counts);
        g_clear_error(&attempts[i].failure);
    }
}

static void counts_and_tones_equal_the_naive_ones(void **state)
{
    for (int in_slices = false; in_slices <= true; in_slices++) {
        tone_caches_forget();
        check(*state, SUBJECTS, in_slices, false);
    }
}

static void cached_scores_give_the_same(void **state)
{
    tone_caches_forget();
    check(*state, FEW_SUBJECTS, false, false);
    check(*state, FEW_SUBJECTS, true, false);
    check(*state, SUBJECTS, true, false);
}

static void a_subject_that_runs_out_of_time_fails_alone(void **state)
{
    tone_caches_forget();
    check(*state, SUBJECTS, true, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_tones_equal_the_naive_ones),
        cmocka_unit_test(cached_scores_give_the_same),
        cmocka_unit_test(a_subject_that_runs_out_of_time_fails_alone),
    };
    return cmocka_run_group_tests(tests, make_world, free_world);
}
