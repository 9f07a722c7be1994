/* The schedule, against simulated servers on a simulated clock. */
#include "consumer/poll/limits.h"
#include "consumer/poll/schedule.h"
#include "tests/support/testing.h"

enum {
    FEEDS = 1000,
    QUICK = 10,
    TIMEOUT = 30000,
    INTERVAL = 900000,
};

typedef struct {
    unsigned host;
    int64_t takes;
    int64_t due;
    int64_t ends; /* 0 unless it is being requested */
    unsigned polls;
    unsigned cancels;
    int64_t delays[2]; /* from when it was due until it had answered, in the first two rounds */
} SimulatedFeed;

typedef struct {
    SimulatedFeed feeds[FEEDS];
    PollSchedule *schedule;
    unsigned active[FEEDS];
    unsigned all_active;
} Simulation;

static void note_active(Simulation *simulation, SimulatedFeed *feed, int64_t ends)
{
    feed->ends = ends;
    simulation->active[feed->host] += ends ? 1 : -1;
    simulation->all_active += ends ? 1 : -1;
    assert_true(simulation->active[feed->host] <= LIMIT_HOST_REQUESTS);
    assert_true(simulation->all_active <= LIMIT_REQUESTS);
}

/* Returns the time of the next event. */
static int64_t advance(Simulation *simulation, int64_t now)
{
    for (size_t i = 0; i < FEEDS; i++) {
        SimulatedFeed *feed = &simulation->feeds[i];
        if (!feed->ends || feed->ends > now)
            continue;
        note_active(simulation, feed, 0);
        poll_schedule_finish(simulation->schedule, i, feed->takes < TIMEOUT, now);
        feed->delays[feed->polls++] = now - feed->due;
        feed->due = now + INTERVAL;
        if (feed->polls < G_N_ELEMENTS(feed->delays))
            poll_schedule_set_due(simulation->schedule, i, feed->due);
    }
    ScheduleStep step;
    while ((step = poll_schedule_next(simulation->schedule, now)).action != SCHEDULE_WAIT) {
        SimulatedFeed *feed = &simulation->feeds[step.feed];
        feed->cancels += step.action == SCHEDULE_CANCEL;
        note_active(simulation, feed, step.action == SCHEDULE_START ? now + feed->takes : 0);
    }
    assert_true(step.until > now);
    for (size_t i = 0; i < FEEDS; i++)
        step.until = MIN(step.until, simulation->feeds[i].ends ?: INT64_MAX);
    return step.until;
}

/* Polls every feed twice. One in `slow_one_in` takes `slow_takes`. */
static Simulation *simulate(unsigned hosts, unsigned slow_one_in, int64_t slow_takes)
{
    Simulation *simulation = g_new0(Simulation, 1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < FEEDS; i++) {
        simulation->feeds[i] =
            (SimulatedFeed){.host = i % hosts, .takes = i % slow_one_in ? QUICK : slow_takes};
        g_ptr_array_add(names, g_strdup_printf("%u", i % hosts));
    }
    g_autoptr(PollSchedule) schedule = poll_schedule_new((const char *const *)names->pdata, FEEDS);
    simulation->schedule = schedule;
    for (size_t i = 0; i < FEEDS; i++)
        poll_schedule_set_due(schedule, i, 0);
    for (int64_t now = 0; now != INT64_MAX;)
        now = advance(simulation, now);
    for (size_t i = 0; i < FEEDS; i++)
        assert_int_equal(simulation->feeds[i].polls, 2);
    return simulation;
}

static void assert_quick_feeds_within(const Simulation *simulation, int64_t first, int64_t second)
{
    for (const SimulatedFeed *feed = simulation->feeds; feed < simulation->feeds + FEEDS; feed++) {
        if (feed->takes != QUICK)
            continue;
        assert_in_range(feed->delays[0], QUICK, first);
        assert_in_range(feed->delays[1], QUICK, second);
        assert_int_equal(feed->cancels, 0);
    }
}

static void hanging_feeds_hardly_delay_the_others_on_their_host(NO_STATE)
{
    g_autofree Simulation *simulation = simulate(1, 20, TIMEOUT);
    assert_quick_feeds_within(simulation, 6 * SECOND_MS, SECOND_MS);
}

static void hanging_hosts_hardly_delay_the_others(NO_STATE)
{
    g_autofree Simulation *simulation = simulate(FEEDS, 2, TIMEOUT);
    assert_quick_feeds_within(simulation, 5 * SECOND_MS, SECOND_MS);
}

static void a_host_that_is_always_a_little_slow_has_no_request_cancelled(NO_STATE)
{
    g_autofree Simulation *simulation = simulate(4, 1, SECOND_MS / 2);
    for (size_t i = 0; i < FEEDS; i++)
        assert_int_equal(simulation->feeds[i].cancels, 0);
}

static void the_wait_doubles_up_to_a_limit(NO_STATE)
{
    static const int minutes[] = {15, 15, 30, 60, 60};
    for (unsigned failures = 0; failures < G_N_ELEMENTS(minutes); failures++)
        assert_int_equal(poll_schedule_backoff(INTERVAL, failures), minutes[failures] * MINUTE_MS);
    assert_int_equal(poll_schedule_backoff(SECOND_MS, 1000), 16 * SECOND_MS);
    assert_int_equal(poll_schedule_backoff(DAY_MS, 1000), DAY_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hanging_feeds_hardly_delay_the_others_on_their_host),
        cmocka_unit_test(hanging_hosts_hardly_delay_the_others),
        cmocka_unit_test(a_host_that_is_always_a_little_slow_has_no_request_cancelled),
        cmocka_unit_test(the_wait_doubles_up_to_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
