/* The pipeline, with its real threads. */
#include "base/threads.h"
#include "index/store/check.h"
#include "index/store/maintenance.h"
#include "index/store/reader.h"
#include "index/time/calendar.h"
#include "tests/support/stores.h"
#include "window/month_sorter.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    TIMEOUT_SECONDS = 60, /* only so that a broken build fails instead of hanging */
    POLL_MICROSECONDS = 1000,
    MOMENT_MS = 30,
    SMALL_MEMORY = 256 << 10,
    MONTH_DAYS = 31,
};

#define EVENTUALLY(condition)                                                                      \
    for (int64_t end = g_get_monotonic_time() + TIMEOUT_SECONDS * G_TIME_SPAN_SECOND;              \
         !(condition); g_usleep(POLL_MICROSECONDS))                                                \
    assert_true(g_get_monotonic_time() < end)

/* Stories with the URLs `first` up to `first + count`, spread over `months`. */
typedef struct {
    int first;
    int count;
    int months;
    const char *title;
    bool rejects;
    sem_t *wait_for; /* before decoding */
    sem_t *announce; /* after it */
} Run;

static void decode_run(void *data, WindowOutput *output)
{
    const Run *run = data;
    if (run->wait_for)
        sem_wait(run->wait_for);
    for (int i = run->first; i < run->first + run->count; i++) {
        g_autofree char *url = g_strdup_printf("story/%d", i);
        Story story = {.url = url, .title = run->title};
        story.after = -(i % MAX(run->months, 1)) * MONTH_DAYS * DAY_MS;
        g_autofree Record *record = story_record(&story);
        window_record_output(output).record(output, record);
    }
    if (run->rejects)
        window_record_output(output).reject(output,
                                            &(Reject){"json", "cut", "line 1", slice_of("{")});
    if (run->announce)
        sem_post(run->announce);
}

/* The position "next" is where the run ends. */
static WindowBatch batch_of(Run run, WindowBatch batch)
{
    batch.data = g_memdup2(&run, sizeof run);
    batch.decode = decode_run;
    batch.release = g_free;
    batch.positions = json_pack("{s:i}", "next", run.first + run.count);
    return batch;
}

static WindowAnswer offer(Window *window, Run run, WindowBatch options, int64_t timeout,
                          GError **error)
{
    WindowBatch batch = batch_of(run, options);
    WindowAnswer answer = window_submit(window, &batch, timeout, NULL, error);
    if (answer != WINDOW_ACCEPTED) {
        g_free(batch.data);
        json_decref(batch.positions);
    }
    return answer;
}

static void submit(Window *window, Run run, WindowBatch batch)
{
    assert_int_equal(offer(window, run, batch, WINDOW_FOREVER, NULL), WINDOW_ACCEPTED);
}

static Window *open_window(const char *directory, WindowConfig config)
{
    config.directory = directory;
    config.threads = config.threads ? config.threads : 2;
    config.flush_every = config.flush_every ? config.flush_every : DAY_MS;
    Window *window = window_open(&config, NULL);
    assert_non_null(window);
    return window;
}

static void make_durable(Window *window)
{
    assert_true(window_wait_durable(window, window_submitted(window), WINDOW_FOREVER, NULL));
}

static StoreStatistics stored(Window *window)
{
    return store_statistics(window_store(window));
}

static void live_batches_show_by_themselves_and_flush_by_the_clock(void **state)
{
    Window *window = open_window(*state, (WindowConfig){0});
    submit(window, (Run){.count = 1, .title = "a"}, (WindowBatch){.live = true});
    EVENTUALLY(stored(window).stories == 1);
    assert_committed(*state, "");
    assert_true(window_close(window, NULL));
    assert_committed(*state, "a");

    window = open_window(*state, (WindowConfig){.flush_every = MOMENT_MS});
    submit(window, (Run){.first = 1, .count = 1, .title = "b"}, (WindowBatch){0});
    EVENTUALLY(window_statistics(window).durable == 1);
    window_abandon(window);
    assert_committed(*state, "a|b");
}

static void an_acknowledged_batch_and_its_rejects_survive_a_power_cut(void **state)
{
    Window *window = open_window(*state, (WindowConfig){0});
    g_autoptr(WindowTally) tally = window_tally_new();
    submit(window, (Run){.count = 2, .title = "a"}, (WindowBatch){0});
    submit(window, (Run){.count = 1, .title = "a", .rejects = true}, (WindowBatch){.tally = tally});
    submit(window, (Run){.first = 1, .count = 2, .title = "b"}, (WindowBatch){.tally = tally});
    make_durable(window);
    char *remains = faulty_disk_cut_power(POWER_CUT_LOSES_ALL);
    window_abandon(window);
    assert_committed(remains, "a|b|b");
    assert_int_equal(count_files(remains, "rejected/*.jsonl"), 1);
    WindowCounts counts = window_tally_read(tally);
    WindowCounts expected = {.read = 4, .added = 1, .replaced = 1, .unchanged = 1, .rejected = 1};
    assert_memory_equal(&counts, &expected, sizeof counts);
    scratch_remove(remains);
}

static void a_batch_that_finishes_early_waits_for_those_before_it(void **state)
{
    Window *window = open_window(*state, (WindowConfig){.flush_every = 1});
    sem_t slow;
    sem_t fast;
    sem_init(&slow, 0, 0);
    sem_init(&fast, 0, 0);
    submit(window, (Run){.count = 1, .title = "7", .wait_for = &slow}, (WindowBatch){.live = true});
    submit(window, (Run){.count = 2, .title = "8", .announce = &fast}, (WindowBatch){.live = true});
    sem_wait(&fast);
    GError *error = NULL;
    assert_false(window_wait_durable(window, 2, MOMENT_MS, &error));
    assert_failure(&error, ERROR_UNAVAILABLE, "not on disk yet");
    assert_visible(window_store(window), "");
    assert_int_equal(position_in(store_committed_positions(window_store(window)), "next"), -1);
    sem_post(&slow);
    make_durable(window);
    assert_int_equal(position_in(store_committed_positions(window_store(window)), "next"), 2);
    assert_true(window_close(window, NULL));
    assert_committed(*state, "8|8");
}

static void wait_on(void *semaphore)
{
    sem_wait(semaphore);
}

static void a_slow_disk_pushes_back_instead_of_filling_memory(void **state)
{
    enum {
        STORIES_A_BATCH = 100,
        BATCH_BYTES = 4096,
        MOST_BATCHES = 500
    };
    Window *window = open_window(*state, (WindowConfig){.memory = SMALL_MEMORY});
    sem_t disk;
    sem_init(&disk, 0, 0);
    faulty_disk_before(DISK_SYNC, ".segment", wait_on, &disk);
    int accepted = 0;
    for (WindowAnswer answer = WINDOW_ACCEPTED;
         answer == WINDOW_ACCEPTED || stored(window).window_bytes < SMALL_MEMORY / 4;) {
        Run run = {.first = accepted * STORIES_A_BATCH, .count = STORIES_A_BATCH, .title = "x"};
        answer = offer(window, run, (WindowBatch){.bytes = BATCH_BYTES}, MOMENT_MS, NULL);
        accepted += answer == WINDOW_ACCEPTED;
        assert_true(accepted < MOST_BATCHES);
    }
    assert_true(window_statistics(window).throttled);
    assert_true(stored(window).window_bytes < SMALL_MEMORY);
    sem_post(&disk);
    EVENTUALLY(stored(window).flushes > 0);
    make_durable(window);
    assert_int_equal(stored(window).stories, accepted * STORIES_A_BATCH);
    assert_true(window_close(window, NULL));
}

static void a_full_disk_pauses_ingest_and_loses_nothing(void **state)
{
    Window *window = open_window(*state, (WindowConfig){0});
    faulty_disk_fill();
    submit(window, (Run){.count = 1, .title = "a"}, (WindowBatch){0});
    GError *error = NULL;
    assert_false(window_wait_durable(window, 1, WINDOW_FOREVER, &error));
    assert_failure(&error, ERROR_DISK_FULL, *state);
    assert_true(window_statistics(window).disk_full);
    assert_true(window_is_healthy(window, NULL));
    assert_int_equal(offer(window, (Run){0}, (WindowBatch){0}, 0, NULL), WINDOW_BUSY);
    faulty_disk_mend();
    submit(window, (Run){.first = 1, .count = 1, .title = "b"}, (WindowBatch){0});
    assert_true(window_close(window, NULL));
    assert_committed(*state, "a|b");
}

static void note_failure(G_GNUC_UNUSED const GError *error, void *semaphore)
{
    sem_post(semaphore);
}

static void fail_this_call(G_GNUC_UNUSED void *context)
{
    faulty_disk_fail_nth(1, ENOSPC);
}

static void a_failed_sync_is_fatal_even_for_want_of_space(void **state)
{
    sem_t failed;
    sem_init(&failed, 0, 0);
    Window *window =
        open_window(*state, (WindowConfig){.on_failure = note_failure, .context = &failed});
    faulty_disk_before(DISK_SYNC, ".segment", fail_this_call, NULL);
    submit(window, (Run){.count = 1, .title = "a"}, (WindowBatch){0});
    GError *error = NULL;
    assert_false(window_wait_durable(window, 1, WINDOW_FOREVER, &error));
    assert_failure(&error, ERROR_FAILED, "cannot sync");
    sem_wait(&failed);
    assert_int_equal(offer(window, (Run){0}, (WindowBatch){0}, 0, &error), WINDOW_FAILED);
    assert_failure(&error, ERROR_FAILED, "cannot sync");
    assert_false(window_close(window, &error));
    assert_failure(&error, ERROR_FAILED, "cannot sync");
    assert_int_equal(faulty_disk_retried_syncs(), 0);
    assert_committed(*state, "");
}

static void a_replay_is_sealed_once_and_never_merged(void **state)
{
    enum {
        BATCHES = 50,
        STORIES_A_BATCH = 40,
        MONTHS = 20
    };
    Window *window = open_window(*state, (WindowConfig){.one_shot = true, .threads = 1});
    for (int i = 0; i < BATCHES; i++)
        submit(window, (Run){i * STORIES_A_BATCH, STORIES_A_BATCH, MONTHS, .title = "x"},
               (WindowBatch){0});
    make_durable(window);
    assert_int_equal(window_statistics(window).rounds, 1);
    assert_int_equal(stored(window).merges, 0);
    assert_true(window_close(window, NULL));
    assert_int_equal(count_files(*state, SEGMENT_FILES), MONTHS);
}

static void ingest_waits_for_merges_above_the_cap(void **state)
{
    enum {
        ROUNDS = 30,
        MONTHS = 10,
        CAP = 25
    };
    Window *window = open_window(*state, (WindowConfig){.one_shot = true, .segment_cap = CAP});
    for (int i = 0; i < ROUNDS; i++) {
        submit(window, (Run){i * MONTHS, MONTHS, MONTHS, .title = "x"}, (WindowBatch){0});
        assert_true(window_wait_visible(window, window_submitted(window), WINDOW_FOREVER, NULL));
        assert_true(stored(window).segments <= CAP + MONTHS);
    }
    assert_int_equal(stored(window).stories, ROUNDS * MONTHS);
    assert_true(window_close(window, NULL));
}

enum {
    SHUFFLED_MONTHS = 30,
    SHUFFLED_BATCHES = 40,
    SHUFFLED_STORIES = 60
};

/* Each batch also revises the stories of the one before. Returns how many segments it took. */
static size_t month_sorter_shuffled(const char *directory, bool full_disk)
{
    Window *window =
        open_window(directory, (WindowConfig){.one_shot = true, .memory = 16 * SMALL_MEMORY});
    g_autoptr(MonthSorter) sorter = month_sorter_new(window);
    g_autoptr(WindowTally) tally = window_tally_new();
    if (full_disk)
        faulty_disk_before(DISK_WRITE, DISK_DRAFT_PREFIX, fail_this_call, NULL);
    for (int i = 0; i < SHUFFLED_BATCHES; i++) {
        Run run = {i * SHUFFLED_STORIES, 2 * SHUFFLED_STORIES, SHUFFLED_MONTHS,
                   .title = i % 2 ? "odd" : "even"};
        WindowBatch batch = batch_of(run, (WindowBatch){.bytes = 4 * SMALL_MEMORY, .tally = tally});
        while (month_sorter_submit(sorter, &batch, 0, NULL) == WINDOW_BUSY)
            g_usleep(POLL_MICROSECONDS);
        assert_true(window_wait_visible(window, month_sorter_ticket(sorter), WINDOW_FOREVER, NULL));
        json_int_t covered = position_in(store_visible_positions(window_store(window)), "next");
        assert_int_equal(stored(window).stories, covered);
    }
    assert_int_equal(month_sorter_drain(sorter, WINDOW_FOREVER, NULL), WINDOW_ACCEPTED);
    make_durable(window);
    WindowCounts counts = window_tally_read(tally);
    assert_int_equal(counts.added, (SHUFFLED_BATCHES + 1) * SHUFFLED_STORIES);
    assert_int_equal(counts.replaced, (SHUFFLED_BATCHES - 1) * SHUFFLED_STORIES);
    assert_int_equal(position_in(store_committed_positions(window_store(window)), "next"),
                     counts.added);
    stories_submit(window, STORIES({.url = "story/600", .title = "even"}));
    assert_int_equal(window_statistics(window).counts.unchanged, 1);
    size_t segments = stored(window).segments;
    assert_true(window_close(window, NULL));
    return segments;
}

static void a_shuffled_archive_is_sorted_by_month_on_its_way(void **state)
{
    size_t segments = month_sorter_shuffled(*state, false);
    assert_true(segments >= SHUFFLED_MONTHS && segments <= (size_t)2 * SHUFFLED_MONTHS);
}

static void it_is_taken_in_unsorted_if_there_is_no_room_to_sort(void **state)
{
    month_sorter_shuffled(*state, true);
    assert_true(faulty_disk_has_struck());
}

static void a_quiet_month_goes_to_one_file(void **state)
{
    Window *window = open_window(*state, (WindowConfig){0});
    for (int i = 0; i < 3; i++) {
        submit(window, (Run){.first = i, .count = 1, .title = "x"}, (WindowBatch){.live = true});
        make_durable(window);
    }
    assert_true(window_close(window, NULL));
    assert_int_equal(count_files(*state, SEGMENT_FILES), 3);
    window = open_window(*state, (WindowConfig){.quiet_after = 1, .flush_every = MOMENT_MS});
    EVENTUALLY(count_files(*state, SEGMENT_FILES) == 1);
    window_abandon(window);
    assert_committed(*state, "x|x|x");
}

static void retention_drops_months_that_have_ended_long_enough_ago(void **state)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *today = g_date_time_format_iso8601(now);
    Window *window = open_window(*state, (WindowConfig){.retain = DAY_MS});
    stories_submit(window, STORIES({.title = "old"}, {.title = "new", .time = today}));
    make_durable(window);
    assert_visible(window_store(window), "new");
    assert_true(window_close(window, NULL));
    assert_committed(*state, "new");
}

enum {
    CROWD_SOURCES = 3,
    CROWD_BATCHES = 60,
    CROWD_STORIES = 25,
    CROWD_MONTHS = 5
};

/* Every source sends the same stories. */
static void *input_format(void *window)
{
    for (int i = 0; i < CROWD_BATCHES; i++) {
        Run run = {i * CROWD_STORIES, CROWD_STORIES, CROWD_MONTHS, .title = "x"};
        offer(window, run, (WindowBatch){.live = i % 2}, WINDOW_FOREVER, NULL);
        (i % 4 ? window_wait_visible : window_wait_durable)(window, window_submitted(window),
                                                            i % 3 ? WINDOW_FOREVER : 0, NULL);
    }
    return NULL;
}

static void sources_readers_and_maintenance_may_all_run_at_once(void **state)
{
    faulty_disk_stop();
    Window *window = open_window(
        *state, (WindowConfig){.threads = 3, .memory = 4 * SMALL_MEMORY, .flush_every = 5});
    pthread_t sources[CROWD_SOURCES];
    for (int i = 0; i < CROWD_SOURCES; i++)
        sources[i] = thread_start("source", input_format, window);
    while (window_submitted(window) < CROWD_SOURCES * CROWD_BATCHES) {
        g_autoptr(StoreView) view = store_read(*state, INT64_MIN, INT64_MAX, NULL);
        json_int_t stories = 0;
        for (size_t i = 0; i < view->snapshot->part_count; i++)
            stories += view->snapshot->parts[i].live;
        assert_int_equal(stories % CROWD_STORIES, 0);
        assert_true(stories >= position_in(json_incref(view->positions), "next"));
        compact_store(window_store(window));
        g_autoptr(CheckReport) report = store_check(*state, NULL);
        assert_int_equal(report->damage->len, 0);
    }
    for (int i = 0; i < CROWD_SOURCES; i++)
        pthread_join(sources[i], NULL);
    make_durable(window);
    WindowCounts counts = window_statistics(window).counts;
    assert_int_equal(counts.added, CROWD_BATCHES * CROWD_STORIES);
    assert_int_equal(counts.unchanged, (CROWD_SOURCES - 1) * counts.added);
    assert_int_equal(stored(window).stories, counts.added);
    assert_true(window_close(window, NULL));
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(sources_readers_and_maintenance_may_all_run_at_once),
        DIRECTORY_TEST(live_batches_show_by_themselves_and_flush_by_the_clock),
        DIRECTORY_TEST(an_acknowledged_batch_and_its_rejects_survive_a_power_cut),
        DIRECTORY_TEST(a_batch_that_finishes_early_waits_for_those_before_it),
        DIRECTORY_TEST(a_slow_disk_pushes_back_instead_of_filling_memory),
        DIRECTORY_TEST(a_full_disk_pauses_ingest_and_loses_nothing),
        DIRECTORY_TEST(a_failed_sync_is_fatal_even_for_want_of_space),
        DIRECTORY_TEST(a_replay_is_sealed_once_and_never_merged),
        DIRECTORY_TEST(ingest_waits_for_merges_above_the_cap),
        DIRECTORY_TEST(a_shuffled_archive_is_sorted_by_month_on_its_way),
        DIRECTORY_TEST(it_is_taken_in_unsorted_if_there_is_no_room_to_sort),
        DIRECTORY_TEST(a_quiet_month_goes_to_one_file),
        DIRECTORY_TEST(retention_drops_months_that_have_ended_long_enough_ago),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
