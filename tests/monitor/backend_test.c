/* A monitor behaves the same over the local backend and over a stopped cluster. */
#include "monitor/status.h"
#include "tests/monitor/fixture.h"

/* Enough stories to reach every shard. Those of one source and time would share a shard. */
#define AT_SECOND(second, title) STORY_AT("2023-10-01T09:00:0" #second "Z", title)
#define SIX_STORIES                                                                                \
    STORY("oil a")                                                                                 \
    AT_SECOND(1, "oil b")                                                                          \
    AT_SECOND(2, "gas c") AT_SECOND(3, "gas d") AT_SECOND(4, "gas e") AT_SECOND(5, "gas f")
#define SIX_TITLES "gas c|gas d|gas e|gas f|oil a|oil b"

static void stories_are_visible_at_once_and_to_the_next_command(void **state)
{
    Monitor *monitor = open_for_command(*state);
    assert_int_equal(ingest(monitor, SIX_STORIES).added, 6);
    assert_titles(monitor, SIX_TITLES);
    close_monitor(monitor);
    assert_stored(*state, SIX_TITLES);
}

static void a_story_that_comes_again_counts_once(void **state)
{
    ingest_by_command(*state, SIX_STORIES);
    Monitor *monitor = open_for_command(*state);
    WindowCounts counts = ingest(monitor, SIX_STORIES STORY("tin g"));
    assert_int_equal(counts.read, 7);
    assert_int_equal(counts.unchanged, 6);
    assert_int_equal(counts.added, 1);
    assert_titles(monitor, SIX_TITLES "|tin g");
    close_monitor(monitor);
}

static void rejects_are_counted_across_commands(void **state)
{
    ingest_by_command(*state, STORY("oil a") "{\"title\":\"no time\"}\n");
    ingest_by_command(*state, STORY("oil b") "{\"title\":\"no time either\"}\n");
    Monitor *monitor = open_for_command(*state);
    assert_titles(monitor, "oil a|oil b");
    json_auto_t *counts = monitor_reject_counts(monitor);
    assert_int_equal(json_object_size(counts), 1);
    assert_int_equal(json_integer_value(json_object_iter_value(json_object_iter(counts))), 2);
    close_monitor(monitor);
}

static void a_directory_of_stories_refuses_ngrams(void **state)
{
    ingest_by_command(*state, SIX_STORIES);
    Monitor *monitor = open_for_command(*state);
    GError *error = NULL;
    assert_false(monitor_set_corpus(monitor, CORPUS_NGRAMS, &error));
    assert_failure(&error, ERROR_USAGE, "holds stories");
    assert_int_equal(monitor_corpus(monitor), CORPUS_STORIES);
    close_monitor(monitor);
}

static void prune_drops_the_months_that_have_ended(void **state)
{
    ingest_by_command(*state, STORY_AT(SEPTEMBER, "old a") STORY_AT(SEPTEMBER, "old b")
                                  STORY_AT(SEPTEMBER, "old c") SIX_STORIES);
    Monitor *monitor = open_for_command(*state);
    MaintenanceRequest request = {.kind = MAINTENANCE_PRUNE, .before = time_of(STORY_DEFAULT_TIME)};
    MaintenanceReport report;
    assert_true(monitor_maintain(monitor, &request, &report, NULL));
    assert_int_equal(report.prune.stories, 3);
    assert_int_equal(report.prune.months, 1);
    close_monitor(monitor);
    assert_stored(*state, SIX_TITLES);
}

static void a_backup_opens_with_all_the_stories(void **state)
{
    Fixture *fixture = *state;
    ingest_by_command(fixture, SIX_STORIES);
    g_autofree char *target = g_build_filename(fixture->scratch, "backup", NULL);
    Monitor *monitor = open_for_command(fixture);
    MaintenanceRequest request = {.kind = MAINTENANCE_BACKUP, .target = target};
    MaintenanceReport report;
    assert_true(monitor_maintain(monitor, &request, &report, NULL));
    assert_int_equal(report.backup.stories, 6);
    close_monitor(monitor);
    fixture->config.storage.directory = target;
    assert_stored(fixture, SIX_TITLES);
}

static guint count_damage(Monitor *monitor, bool repair)
{
    g_autoptr(CheckReport) report = monitor_check(monitor, repair, NULL);
    assert_non_null(report);
    return report->damage->len;
}

static void repair_sets_a_damaged_segment_aside(void **state)
{
    Fixture *fixture = *state;
    ingest_by_command(fixture, STORY_AT(SEPTEMBER, "old a") SIX_STORIES);
    g_autofree char *september = find_file(
        fixture->directory, fixture->is_cluster ? "*/2023-09/*.segment" : "2023-09/*.segment");
    Monitor *monitor = open_for_command(fixture);
    assert_titles(monitor, SIX_TITLES "|old a");
    assert_int_equal(count_damage(monitor, false), 0);
    file_flip(september, 0);
    assert_int_equal(count_damage(monitor, false), 1);
    assert_int_equal(count_damage(monitor, true), 1);
    assert_int_equal(count_damage(monitor, false), 0);
    assert_titles(monitor, SIX_TITLES);
    close_monitor(monitor);
}

static void a_command_counts_a_watch_over_the_stored_stories(void **state)
{
    ingest_by_command(*state, SIX_STORIES);
    Monitor *monitor = open_for_command(*state);
    g_autoptr(GPtrArray) watches = one_watch("oil", "oil");
    assert_true(monitor_add_watches(monitor, watches, NULL));
    assert_true(watch_engine_sync(monitor_engine(monitor, NULL), NULL));
    assert_watch_counts(monitor, 2, 6);
    close_monitor(monitor);
}

static void a_running_monitor_shows_a_change_once_it_is_published(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GPtrArray) watches = one_watch("gas", "gas");
    fixture->config.running.watches = watches;
    Monitor *monitor = start_running(fixture);
    /* A node that has no source takes no shard, so there a command writes the shards. */
    if (fixture->is_cluster)
        ingest_by_command(fixture, SIX_STORIES);
    else
        ingest(monitor, SIX_STORIES);
    assert_true(monitor_publish(monitor, NULL));
    assert_watch_counts(monitor, 4, 6);
    g_auto(MonitorStatus) status = {0};
    monitor_status(monitor, &status);
    assert_int_equal(status.store.stories, 6);
    assert_int_equal(status.watches.watches, 1);
    assert_null(status.failure);
    assert_null(status.missing_shard);
    close_monitor(monitor);
}

static void only_a_cluster_is_shared_and_has_peers(void **state)
{
    const Fixture *fixture = *state;
    Monitor *monitor = open_for_command(fixture);
    assert_int_equal(monitor_is_shared(monitor), fixture->is_cluster);
    assert_int_equal(monitor_cluster(monitor) != NULL, fixture->is_cluster);
    close_monitor(monitor);
}

static void only_a_node_may_run_on_a_cluster(void **state)
{
    const Fixture *fixture = *state;
    GError *error = NULL;
    assert_null(monitor_start(&fixture->config, &error));
    assert_failure(&error, ERROR_USAGE, "add --cluster");
}

static void a_shard_is_not_written_apart_from_its_cluster(void **state)
{
    Fixture *fixture = *state;
    ingest_by_command(fixture, SIX_STORIES);
    g_autofree char *shard = cluster_metadata_shard_path(fixture->directory, 0);
    fixture->config.storage.directory = shard;
    Monitor *monitor = open_for_command(fixture);
    GError *error = NULL;
    assert_false(monitor_set_corpus(monitor, CORPUS_STORIES, &error));
    assert_failure(&error, ERROR_USAGE, "one shard of a cluster");
    close_monitor(monitor);
}

static void a_command_reads_beside_a_writer_but_cannot_write(void **state)
{
    Monitor *writer = start_running(*state);
    ingest(writer, SIX_STORIES);
    Monitor *command = open_for_command(*state);
    assert_titles(command, SIX_TITLES);
    assert_false(monitor_was_locked(command));
    assert_false(monitor_set_corpus(command, CORPUS_STORIES, NULL));
    assert_true(monitor_was_locked(command));
    close_monitor(writer);
    assert_true(monitor_set_corpus(command, CORPUS_STORIES, NULL));
    assert_false(monitor_was_locked(command));
    close_monitor(command);
}

static void maintenance_does_not_turn_a_folder_into_a_data_directory(void **state)
{
    Fixture *fixture = *state;
    fixture->config.storage.directory = fixture->scratch;
    Monitor *monitor = open_for_command(fixture);
    GError *error = NULL;
    MaintenanceRequest request = {.kind = MAINTENANCE_COMPACT};
    MaintenanceReport report;
    assert_false(monitor_maintain(monitor, &request, &report, &error));
    assert_failure(&error, ERROR_NOT_FOUND, fixture->scratch);
    close_monitor(monitor);
    assert_int_equal(count_files(fixture->scratch, "*"), 0);
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        ON_BOTH(stories_are_visible_at_once_and_to_the_next_command),
        ON_BOTH(a_story_that_comes_again_counts_once),
        ON_BOTH(rejects_are_counted_across_commands),
        ON_BOTH(a_directory_of_stories_refuses_ngrams),
        ON_BOTH(prune_drops_the_months_that_have_ended),
        ON_BOTH(a_backup_opens_with_all_the_stories),
        ON_BOTH(repair_sets_a_damaged_segment_aside),
        ON_BOTH(a_command_counts_a_watch_over_the_stored_stories),
        ON_BOTH(a_running_monitor_shows_a_change_once_it_is_published),
        ON_BOTH(only_a_cluster_is_shared_and_has_peers),
        ON_CLUSTER(only_a_node_may_run_on_a_cluster),
        ON_CLUSTER(a_shard_is_not_written_apart_from_its_cluster),
        ON_LOCAL(a_command_reads_beside_a_writer_but_cannot_write),
        ON_LOCAL(maintenance_does_not_turn_a_folder_into_a_data_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
