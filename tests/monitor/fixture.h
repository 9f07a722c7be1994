/* What the monitor's tests share: a scratch directory of either kind, and ways to fill and read it.
 */
#pragma once

#include "monitor/monitor.h"
#include "tests/support/stores.h"

#define FIXTURE_SHARDS 3

/* A line of JSON for one story. Its title makes its URL, and so its identity. */
#define STORY_AT(time, title)                                                                      \
    "{\"time\":\"" time "\",\"title\":\"" title "\",\"url\":\"https://example.org/" title "\"}\n"
#define STORY(title) STORY_AT(STORY_DEFAULT_TIME, title)

typedef struct {
    char *scratch;
    char *directory; /* inside `scratch`; a local one does not exist yet */
    bool is_cluster;
    MonitorConfig config;
} Fixture;

static inline int set_up_local(void **state)
{
    Fixture *fixture = g_new0(Fixture, 1);
    fixture->scratch = scratch_new();
    fixture->directory = g_build_filename(fixture->scratch, "data", NULL);
    fixture->config = (MonitorConfig){
        .storage = {.directory = fixture->directory, .threads = 1},
        .sensitivity = SENSITIVITY_NORMAL,
    };
    *state = fixture;
    return 0;
}

/* Founds a cluster of stories, in which no node is running. */
static inline int set_up_cluster(void **state)
{
    set_up_local(state);
    Fixture *fixture = *state;
    fixture->is_cluster = true;
    ClusterMetadata wanted = {.shards = FIXTURE_SHARDS, .corpus = CORPUS_STORIES};
    return cluster_metadata_settle(fixture->directory, &wanted, NULL) ? 0 : -1;
}

static inline int tear_down(void **state)
{
    Fixture *fixture = *state;
    scratch_remove(fixture->scratch);
    g_free(fixture->directory);
    g_free(fixture);
    return 0;
}

#define ON_LOCAL(test)                                                                             \
    {                                                                                              \
#test " (local)", test, set_up_local, tear_down, NULL                                      \
    }
#define ON_CLUSTER(test)                                                                           \
    {                                                                                              \
#test " (cluster)", test, set_up_cluster, tear_down, NULL                                  \
    }
#define ON_BOTH(test) ON_LOCAL(test), ON_CLUSTER(test)

static inline void assert_no_error(const GError *error)
{
    if (error)
        fail_msg("%s", error->message);
}

static inline Monitor *open_for_command(const Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    Monitor *monitor = monitor_new(&fixture->config, &error);
    assert_no_error(error);
    return monitor;
}

static inline Monitor *start_running(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    fixture->config.running.is_node = fixture->is_cluster;
    Monitor *monitor = monitor_start(&fixture->config, &error);
    assert_no_error(error);
    return monitor;
}

static inline void close_monitor(Monitor *monitor)
{
    g_autoptr(GError) error = NULL;
    monitor_close(monitor, true, &error);
    assert_no_error(error);
}

static inline WindowCounts ingest(Monitor *monitor, const char *lines)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(InputFormat) format = input_format_new(&(InputOptions){0}, NULL);
    monitor_set_corpus(monitor, CORPUS_STORIES, &error);
    assert_no_error(error);
    g_autoptr(Writer) writer = monitor_writer(monitor);
    source_ingest_message(writer, format, slice_of(lines), "test", &error);
    assert_no_error(error);
    writer_wait_durable(writer, &error);
    assert_no_error(error);
    return writer_counts(writer);
}

/* Stores the lines as a command of its own would. */
static inline void ingest_by_command(const Fixture *fixture, const char *lines)
{
    Monitor *monitor = open_for_command(fixture);
    ingest(monitor, lines);
    close_monitor(monitor);
}

/* `titles` are sorted, and joined by `|`. */
static inline void assert_titles(Monitor *monitor, const char *titles)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) snapshot = monitor_snapshot(monitor, &error);
    g_autofree char *found = snapshot ? snapshot_titles(snapshot, &error) : NULL;
    assert_no_error(error);
    assert_string_equal(found, titles);
}

static inline void assert_stored(const Fixture *fixture, const char *titles)
{
    Monitor *monitor = open_for_command(fixture);
    assert_titles(monitor, titles);
    close_monitor(monitor);
}

static inline GPtrArray *one_watch(const char *name, const char *query)
{
    GPtrArray *watches = watch_array_new();
    g_ptr_array_add(watches, watch_new(name, query, NULL));
    return watches;
}

/* Checks the sums of the last day of the monitor's only watch. */
static inline void assert_watch_counts(Monitor *monitor, int64_t hits, int64_t total)
{
    g_autoptr(GArray) overviews =
        watch_engine_overview(monitor_engine(monitor, NULL), &(OverviewRequest){0});
    assert_int_equal(overviews->len, 1);
    assert_int_equal(g_array_index(overviews, WatchOverview, 0).day.hits, hits);
    assert_int_equal(g_array_index(overviews, WatchOverview, 0).day.total, total);
}
