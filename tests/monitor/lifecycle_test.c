/* How a monitor starts, reports on its live sources, and stops. */
#include "monitor/live_source.h"
#include "monitor/status.h"
#include "tests/monitor/fixture.h"

#include <semaphore.h>
#include <stdatomic.h>

#define URL "http://node.invalid:1"

/* A source that reports whatever the test sets. */
typedef struct {
    LiveSource base;
    _Atomic int64_t lag;
    atomic_bool caught_up;
    uint64_t added;
    const char *failure; /* the error of `stop`, or NULL */
    Backend *backend;
    const char *url;
    bool stopped;
} FakeSource;

static void fake_start(LiveSource *source, Backend *backend, const char *url)
{
    ((FakeSource *)source)->backend = backend;
    ((FakeSource *)source)->url = url;
}

static SourceProgress fake_measure(LiveSource *source, G_GNUC_UNUSED LiveSourceStatus *status)
{
    FakeSource *fake = (FakeSource *)source;
    return (SourceProgress){.lag = fake->lag, .caught_up = fake->caught_up};
}

static bool fake_stop(LiveSource *source, WindowCounts *counts, GError **error)
{
    FakeSource *fake = (FakeSource *)source;
    fake->stopped = true;
    counts->added += fake->added;
    return !fake->failure || FAIL(error, ERROR_FAILED, "%s", fake->failure);
}

static void fake_free(LiveSource *source)
{
    g_free(source);
}

static FakeSource *add_fake(GPtrArray *sources)
{
    static const LiveSourceMethods methods = {fake_start, fake_measure, fake_stop, fake_free};
    FakeSource *fake = g_new0(FakeSource, 1);
    fake->base.methods = &methods;
    g_ptr_array_add(sources, fake);
    return fake;
}

static Monitor *start_with_sources(Fixture *fixture, const GPtrArray *sources)
{
    fixture->config.running.sources = sources;
    Monitor *monitor = start_running(fixture);
    monitor_start_sources(monitor, URL);
    return monitor;
}

static void assert_progress(Monitor *monitor, int64_t lag, bool caught_up)
{
    g_auto(MonitorStatus) status = {0};
    monitor_status(monitor, &status);
    assert_int_equal(status.lag, lag);
    assert_int_equal(status.caught_up, caught_up);
}

/* The watch engine learns on its own thread that the sources have caught up. */
static void wait_until_caught_up(Monitor *monitor)
{
    int64_t deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
    for (bool caught_up = false; !caught_up; g_usleep(G_TIME_SPAN_MILLISECOND)) {
        assert_true(g_get_monotonic_time() < deadline);
        g_auto(MonitorStatus) status = {0};
        monitor_status(monitor, &status);
        caught_up = status.caught_up;
    }
}

static void a_monitor_without_sources_has_caught_up(void **state)
{
    Monitor *monitor = start_running(*state);
    g_auto(MonitorStatus) status = {0};
    monitor_status(monitor, &status);
    assert_true(status.caught_up);
    assert_false(status.has_sources || status.has_redis || status.webhooks.senders->len);
    close_monitor(monitor);
}

static void a_monitor_has_caught_up_once_every_source_has(void **state)
{
    g_autoptr(GPtrArray) sources = live_sources_new();
    FakeSource *first = add_fake(sources);
    FakeSource *second = add_fake(sources);
    first->lag = 3;
    second->lag = 4;
    Monitor *monitor = start_with_sources(*state, sources);
    assert_progress(monitor, 7, false);
    second->lag = 0;
    second->caught_up = true;
    assert_progress(monitor, 3, false);
    first->caught_up = true;
    wait_until_caught_up(monitor);
    assert_progress(monitor, 3, true);
    close_monitor(monitor);
}

static void decode_when_released(void *release, G_GNUC_UNUSED WindowOutput *output)
{
    sem_wait(release);
}

static void what_was_read_must_be_visible_before_it_has_caught_up(void **state)
{
    g_autoptr(GPtrArray) sources = live_sources_new();
    FakeSource *source = add_fake(sources);
    Monitor *monitor = start_with_sources(*state, sources);
    Window *window = local_backend_window(source->backend);
    sem_t release;
    sem_init(&release, 0, 0);
    WindowBatch batch = {.data = &release, .bytes = 1, .decode = decode_when_released};
    WindowTicket ticket = 0;
    assert_int_equal(window_submit(window, &batch, WINDOW_FOREVER, &ticket, NULL), WINDOW_ACCEPTED);
    source->caught_up = true;
    assert_progress(monitor, 0, false);
    sem_post(&release);
    assert_true(window_wait_visible(window, ticket, WINDOW_FOREVER, NULL));
    wait_until_caught_up(monitor);
    close_monitor(monitor);
    sem_destroy(&release);
}

static void every_source_is_stopped_though_one_has_failed(void **state)
{
    g_autoptr(GPtrArray) sources = live_sources_new();
    FakeSource *first = add_fake(sources);
    FakeSource *second = add_fake(sources);
    first->added = 2;
    first->failure = "the first gave up";
    second->added = 5;
    second->failure = "the second gave up";
    Monitor *monitor = start_with_sources(*state, sources);
    assert_string_equal(second->url, URL);
    WindowCounts counts;
    GError *error = NULL;
    assert_false(monitor_stop_sources(monitor, &counts, &error));
    assert_failure(&error, ERROR_FAILED, "the first gave up");
    assert_true(first->stopped && second->stopped);
    assert_int_equal(counts.added, 7);
    close_monitor(monitor);
}

static void an_empty_monitor_keeps_to_the_corpus_of_its_watches(void **state)
{
    Fixture *fixture = *state;
    Monitor *monitor = start_running(fixture);
    GError *error = NULL;
    assert_false(monitor_set_corpus(monitor, CORPUS_NGRAMS, &error));
    assert_failure(&error, ERROR_USAGE, "start it with --input ngrams");
    close_monitor(monitor);

    fixture->config.running.corpus = CORPUS_NGRAMS;
    monitor = start_running(fixture);
    assert_int_equal(monitor_corpus(monitor), CORPUS_NGRAMS);
    assert_false(monitor_set_corpus(monitor, CORPUS_STORIES, NULL));
    close_monitor(monitor);
}

static void a_wrong_configuration_creates_nothing(void **state)
{
    Fixture *fixture = *state;
    GError *error = NULL;
    fixture->config.redis.url = "gopher://redis.invalid";
    assert_null(monitor_start(&fixture->config, &error));
    assert_failure(&error, ERROR_USAGE, "redis");
    fixture->config.redis.url = NULL;
    fixture->config.storage.must_exist = true;
    assert_null(monitor_new(&fixture->config, &error));
    assert_failure(&error, ERROR_NOT_FOUND, "there is no data directory");
    assert_false(g_file_test(fixture->directory, G_FILE_TEST_EXISTS));
}

static void a_start_that_fails_part_way_releases_the_directory(void **state)
{
    Fixture *fixture = *state;
    GError *error = NULL;
    fixture->config.running.is_node = fixture->is_cluster;
    g_autoptr(GPtrArray) watches = watch_array_new();
    g_ptr_array_add(watches, watch_new("unclosed", "(oil", NULL));
    fixture->config.running.watches = watches;
    assert_null(monitor_start(&fixture->config, &error));
    assert_failure(&error, ERROR_USAGE, "unclosed");
    fixture->config.running.watches = NULL;
    ingest_by_command(fixture, STORY("oil"));
    assert_stored(fixture, "oil");
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_monitor_without_sources_has_caught_up),
        ON_LOCAL(a_monitor_has_caught_up_once_every_source_has),
        ON_LOCAL(what_was_read_must_be_visible_before_it_has_caught_up),
        ON_BOTH(every_source_is_stopped_though_one_has_failed),
        ON_LOCAL(an_empty_monitor_keeps_to_the_corpus_of_its_watches),
        ON_LOCAL(a_wrong_configuration_creates_nothing),
        ON_BOTH(a_start_that_fails_part_way_releases_the_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
