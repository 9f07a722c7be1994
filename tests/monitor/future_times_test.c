#include "monitor/future_times.h"

#include "index/time/calendar.h"
#include "tests/support/stores.h"

#define AHEAD (8 * HOUR_MS)

typedef struct {
    const char *source;
    int count;
    int64_t lead;
    bool replayed;
} Arrival;

static void arrive(Store *store, Arrival arrival)
{
    static int serial;
    for (int i = 0; i < arrival.count; i++)
        stories_apply(store, STORIES({.title = "news",
                                      .source = arrival.source,
                                      .after = arrival.lead + serial++,
                                      .flags = arrival.replayed ? 0 : RECORD_STREAMED}));
}

static char *problem_after(FutureTimes *times, Store *store, int64_t elapsed)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    future_times_observe(times, snapshot, time_of(STORY_DEFAULT_TIME) + elapsed);
    return future_times_problem(times, time_of(STORY_DEFAULT_TIME) + elapsed);
}

static void only_a_feed_that_is_mostly_ahead_is_a_problem(void **state)
{
    static const struct {
        Arrival arrivals[2];
        const char *problem;
    } cases[] = {
        {{{"Wire", 10, AHEAD, false}}, "from Wire are dated about 8 h"},
        {{{NULL, 10, HOUR_MS, false}}, "stories are dated about 1 h"},
        {{{"Wire", 10, AHEAD, false}, {"Post", 100, 0, false}}, "from Wire"},
        {{{"Wire", 10, AHEAD, false}, {"Wire", 100, -DAY_MS, false}}, "from Wire"},
        {{{"Wire", 5, AHEAD, false}}, NULL},
        {{{"Wire", 15, AHEAD, false}, {"Wire", 100, 0, false}}, NULL},
        {{{"Wire", 20, 5 * MINUTE_MS, false}}, NULL},
        {{{"Wire", 20, 3 * DAY_MS, false}}, NULL},
        {{{"Wire", 20, AHEAD, true}}, NULL},
    };
    g_autoptr(Store) store = open_store(*state);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FutureTimes) times = future_times_new();
        assert_null(problem_after(times, store, 0));
        arrive(store, cases[i].arrivals[0]);
        arrive(store, cases[i].arrivals[1]);
        compact_store(store);
        g_autofree char *problem = problem_after(times, store, 0);
        assert_int_equal(problem != NULL, cases[i].problem != NULL);
        assert_true(!problem || strstr(problem, cases[i].problem));
    }
}

static void a_slow_feed_adds_up_and_silence_ends_the_problem(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    g_autoptr(FutureTimes) times = future_times_new();
    int64_t elapsed = 0;
    for (int i = 0; i < 10; i++) {
        assert_null(problem_after(times, store, elapsed));
        elapsed += HOUR_MS;
        arrive(store, (Arrival){"Wire", 1, elapsed + AHEAD, false});
    }
    g_autofree char *problem = problem_after(times, store, elapsed);
    assert_non_null(problem);
    assert_null(problem_after(times, store, elapsed + 10 * MINUTE_MS));
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(only_a_feed_that_is_mostly_ahead_is_a_problem),
        DIRECTORY_TEST(a_slow_feed_adds_up_and_silence_ends_the_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
