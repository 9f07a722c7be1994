/* These tests run against a real server: redis-server, or the program that REDIS_SERVER names. */
#include "sink/redis/publisher.h"

#include "sink/redis/writer.h"
#include "tests/support/testing.h"
#include "tests/support/watch_rig.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 20000,
    POLL_US = 2000,
    SEEDS = 6,
    STEPS = 100
};

static struct {
    char *directory;
    char *socket;
    GPid process;
    redisContext *client;
} server;

#define ASK(...) ((redisReply *)redisCommand(server.client, __VA_ARGS__))
#define TELL(...) freeReplyObject(ASK(__VA_ARGS__))

static int start_server(NO_STATE)
{
    signal(SIGPIPE, SIG_IGN);
    server.directory = scratch_new();
    server.socket = g_build_filename(server.directory, "redis.sock", NULL);
    const char *program = g_getenv("REDIS_SERVER") ? g_getenv("REDIS_SERVER") : "redis-server";
    const char *command[] = {program, "--port",       "0",           "--save",
                             "",      "--unixsocket", server.socket, NULL};
    assert_true(
        g_spawn_async(server.directory, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                      NULL, NULL, &server.process, NULL));
    while ((server.client = redisConnectUnix(server.socket))->err) {
        redisFree(server.client);
        assert_int_equal(waitpid(server.process, NULL, WNOHANG), 0);
        g_usleep(POLL_US);
    }
    return 0;
}

static int stop_server(NO_STATE)
{
    redisFree(server.client);
    kill(server.process, SIGKILL);
    waitpid(server.process, NULL, 0);
    g_free(server.socket);
    scratch_remove(server.directory);
    return 0;
}

static int empty_server(NO_STATE)
{
    TELL("FLUSHALL");
    return 0;
}

/* A publisher for a rig, with what it borrows. */
typedef struct {
    WatchEngine *engine;
    Ownership *ownership;
    RedisPublisher *publisher;
} Publishing;

static Publishing publish(const WatchRig *rig)
{
    const RedisConfig config = {.url = server.socket, .directory = rig->directory};
    Ownership *ownership = ownership_new(&config);
    return (Publishing){rig->engine, ownership,
                        redis_publisher_start(&config, ownership, rig->engine, NULL)};
}

static void stop_publishing(Publishing *publishing)
{
    redis_publisher_stop(publishing->publisher);
    ownership_free(publishing->ownership);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Publishing, stop_publishing)

static void flush_to(Publishing publishing, FlushDepth depth)
{
    g_autoptr(GError) error = NULL;
    if (!watch_engine_sync(publishing.engine, &error) ||
        !redis_publisher_flush(publishing.publisher, depth, TIMEOUT_MS, &error))
        fail_msg("%s", error->message);
}

static void flush(Publishing publishing)
{
    flush_to(publishing, FLUSH_EVERYTHING);
}

static void assert_text(redisReply *reply, const char *expected)
{
    assert_string_equal(reply_text(reply), expected);
    freeReplyObject(reply);
}

static int64_t integer_of(redisReply *reply)
{
    int64_t integer = reply->integer;
    freeReplyObject(reply);
    return integer;
}

static int64_t number_in(const redisReply *array, size_t index)
{
    return g_ascii_strtoll(reply_text(reply_element(array, index)), NULL, 10);
}

/* The stream must be as expected, and the hash must hold the same rows and no others. */
static void assert_published(const char *name, const char *expected)
{
    g_autoptr(redisReply) entries = ASK("XRANGE tidings:stream:%s - +", name);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < reply_count(entries); i++) {
        int64_t time = number_in(entries->element[i], 0);
        const redisReply *fields = reply_element(entries->element[i], 1);
        rig_describe(text, time, number_in(fields, 1), number_in(fields, 3));
        char hour[CALENDAR_TEXT_SIZE];
        calendar_format(time, NULL, hour);
        const char *tone = reply_text(reply_element(fields, 7));
        g_autofree char *json = g_strdup_printf(
            "{\"hits\":%s,\"total\":%s,\"ratio\":%s,\"tone\":%s}", reply_text(fields->element[1]),
            reply_text(fields->element[3]), reply_text(fields->element[5]), *tone ? tone : "null");
        assert_text(ASK("HGET tidings:hourly:%s %s", name, hour), json);
    }
    assert_string_equal(text->str, expected);
    assert_int_equal(integer_of(ASK("HLEN tidings:hourly:%s", name)), reply_count(entries));
}

static void assert_model(const WatchRig *rig, const char *name, bool oil, bool only_from_one)
{
    g_autofree char *expected = rig_expected(rig, oil, only_from_one);
    assert_published(name, expected);
}

static void redis_equals_a_naive_count_whatever_happens(NO_STATE)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        TELL("FLUSHALL");
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(WatchRig) rig = rig_new();
        rig->retain = seed % 2 ? 20 * HOUR_MS : 0;
        rig->delta_time_limit = seed >= SEEDS - 2 ? ALWAYS_TOO_SLOW : 0;
        bool fickle_is_oil = false;
        rig_watch(rig, "steady", "oil", NULL);
        rig_watch(rig, "fickle", "gas", "source:One");
        rig_restart(rig);
        g_auto(Publishing) publishing = publish(rig);
        for (int step = 0; step < STEPS; step++) {
            rig_random_step(rig, random);
            int event = g_rand_int_range(random, 0, 50);
            if (event == 0)
                TELL("FLUSHALL");
            if (event == 1)
                TELL("CLIENT KILL TYPE normal");
            if (event == 2) {
                fickle_is_oil = !fickle_is_oil;
                rig_watch(rig, "fickle", fickle_is_oil ? "oil" : "gas", "source:One");
            }
            if (g_rand_boolean(random))
                continue;
            flush(publishing);
            assert_model(rig, "steady", true, false);
            assert_model(rig, "fickle", fickle_is_oil, true);
            assert_text(ASK("HGET tidings:watches fickle"), fickle_is_oil ? "oil" : "gas");
            assert_text(ASK("HGET tidings:status caught_up"), "1");
        }
    }
}

static void add_story(WatchRig *rig, int hour, const char *title)
{
    stories_apply(
        rig->store,
        STORIES({.time = MODEL_START, .after = hour * HOUR_MS + ++rig->version, .title = title}));
}

static void the_ends_of_a_stream_move_without_a_rebuild(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig->retain = 3 * HOUR_MS;
    rig_watch(rig, "oil", "oil", NULL);
    rig_restart(rig);
    g_auto(Publishing) publishing = publish(rig);
    add_story(rig, 0, "oil");
    flush(publishing);
    TELL("CONFIG RESETSTAT");
    const int hours[] = {1, 1, 2, 3, 3, 2, 3, 4};
    for (size_t i = 0; i < G_N_ELEMENTS(hours); i++) {
        add_story(rig, hours[i], i % 2 ? "oil" : "gas");
        flush(publishing);
    }
    assert_published("oil", "2=1/2 3=1/3 4=1/1 ");
    g_autoptr(redisReply) commands = ASK("INFO commandstats");
    assert_null(strstr(reply_text(commands), "cmdstat_rename"));
    assert_int_equal(redis_publisher_stats(publishing.publisher).reconciles, 1);
}

/* Adds a story to each hour from `first` to `last`, in one snapshot. */
static void add_hours(WatchRig *rig, int first, int last)
{
    g_autofree Story *stories = g_new(Story, last + 1 - first);
    for (int hour = first; hour <= last; hour++)
        stories[hour - first] =
            (Story){.time = MODEL_START, .after = hour * HOUR_MS + ++rig->version, .title = "oil"};
    stories_apply(rig->store, stories, (size_t)(last + 1 - first));
}

/* A stream that is stale from its first entry cannot be rewound, and is rebuilt. */
static void a_backfill_that_overlaps_the_last_hours_writes_each_hour_once(NO_STATE)
{
    enum {
        OLD_HOURS = 10,
        HOURS = 100
    };
    for (int overlap_from = 0; overlap_from < OLD_HOURS; overlap_from += OLD_HOURS / 2) {
        TELL("FLUSHALL");
        g_autoptr(WatchRig) rig = rig_new();
        rig_watch(rig, "oil", "oil", NULL);
        g_auto(Publishing) publishing = publish(rig);
        add_hours(rig, 0, OLD_HOURS - 1);
        flush(publishing);
        TELL("CONFIG RESETSTAT");
        add_hours(rig, overlap_from, HOURS - 1);
        flush(publishing);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int hour = 0; hour < HOURS; hour++) {
            int stories = 1 + (hour >= overlap_from && hour < OLD_HOURS);
            rig_describe(expected, time_of(MODEL_START) + hour * HOUR_MS, stories, stories);
        }
        assert_published("oil", expected->str);
        g_autoptr(redisReply) commands = ASK("INFO commandstats");
        g_autofree char *once = g_strdup_printf("cmdstat_xadd:calls=%d,", HOURS - overlap_from);
        assert_non_null(strstr(reply_text(commands), overlap_from ? once : "cmdstat_rename"));
    }
}

static void revisions_do_not_pile_up_in_a_stream(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig_watch(rig, "oil", "oil", NULL);
    g_auto(Publishing) publishing = publish(rig);
    for (int i = 0; i < 250; i++) {
        add_story(rig, i / 50, "oil");
        flush(publishing);
    }
    assert_published("oil", "0=50/50 1=50/50 2=50/50 3=50/50 4=50/50 ");
    g_autoptr(redisReply) first = ASK("XRANGE tidings:stream:oil - + COUNT 1");
    assert_true(g_str_has_suffix(reply_text(reply_element(reply_element(first, 0), 0)), "-0"));
}

enum {
    LONG_HOURS = 30000,
    LATE_STORIES = 12,
};

static char *newest_id(void)
{
    g_autoptr(redisReply) newest = ASK("XREVRANGE tidings:stream:oil + - COUNT 1");
    return g_strdup(reply_text(reply_element(reply_element(newest, 0), 0)));
}

/* The stream is longer than one burst of rewriting, so its rebuild is still under way when further
 * stories land before, within and after the part that has been copied. */
static void a_gradual_rebuild_keeps_later_changes_readers_and_ids(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    g_autofree Story *stories = g_new(Story, LONG_HOURS);
    g_autofree int *counts = g_new0(int, LONG_HOURS);
    for (int hour = 0; hour < LONG_HOURS; hour++)
        stories[hour] = (Story){.time = MODEL_START, .after = -hour * HOUR_MS, .title = "oil"};
    stories_apply(rig->store, stories, LONG_HOURS);
    rig_watch(rig, "oil", "oil", NULL);
    g_auto(Publishing) publishing = publish(rig);
    flush(publishing);
    g_autofree char *position = newest_id();
    TELL("XGROUP CREATE tidings:stream:oil readers %s", position);
    for (int i = 0; i < LATE_STORIES; i++) {
        int age = i % 2 ? 0 : LONG_HOURS - 1 - i * (LONG_HOURS / LATE_STORIES);
        counts[age]++;
        add_story(rig, -age, "oil");
        flush_to(publishing, FLUSH_ROWS);
    }
    g_autofree char *seen = newest_id();
    add_story(rig, 0, "oil");
    counts[0]++;
    flush(publishing);

    g_autoptr(GString) expected = g_string_new(NULL);
    for (int age = LONG_HOURS; age-- > 0;)
        rig_describe(expected, time_of(MODEL_START) - age * HOUR_MS, 1 + counts[age],
                     1 + counts[age]);
    assert_published("oil", expected->str);
    g_autoptr(redisReply) unseen = ASK("XREAD STREAMS tidings:stream:oil %s", seen);
    assert_int_equal(reply_count(unseen), 1);
    g_autoptr(redisReply) groups = ASK("XINFO GROUPS tidings:stream:oil");
    assert_string_equal(reply_field(reply_element(groups, 0), "last-delivered-id"), position);
}

static void what_a_predecessor_left_is_put_right(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    {
        g_auto(Publishing) predecessor = publish(rig);
        flush(predecessor);
    }
    TELL("HSET tidings:watches gone tin oil old");
    TELL("HSET tidings:hourly:gone 2023-09-29T18:00:00Z x");
    TELL("XADD tidings:stream:gone 1-0 hits 1");
    TELL("HSET tidings:hourly:oil 2023-09-29T18:00:00Z x 2023-09-29T23:00:00Z y junk z");
    TELL("XADD tidings:stream:oil * hits 9");
    TELL("SET tidings:hourly:gas text");
    TELL("SET tidings:stream:gas text");
    TELL("SET other kept");
    rig_watch(rig, "oil", "oil", NULL);
    rig_watch(rig, "gas", "gas", NULL);
    add_story(rig, 0, "oil");
    rig_settle(rig);
    g_auto(Publishing) publishing = publish(rig);
    flush(publishing);
    assert_published("oil", "0=1/1 ");
    assert_published("gas", "0=0/1 ");
    assert_published("gone", "");
    assert_text(ASK("GET other"), "kept");

    TELL("XSETID tidings:stream:oil 9999999999999-0");
    add_story(rig, 1, "oil");
    rig_unwatch(rig, "gas");
    flush(publishing);
    assert_published("oil", "0=1/1 1=1/1 ");
    assert_published("gas", "");
    assert_int_equal(integer_of(ASK("HLEN tidings:watches")), 1);
}

static void hours_before_1970_are_in_the_hash_alone(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig_watch(rig, "oil", "oil", NULL);
    stories_apply(rig->store, STORIES({.time = "1969-12-31T23:30:00Z", .title = "oil"},
                                      {.time = "1970-01-01T00:30:00Z", .title = "oil"}));
    g_auto(Publishing) publishing = publish(rig);
    flush(publishing);
    stories_apply(rig->store, STORIES({.time = "1970-01-01T00:40:00Z", .title = "gas"}));
    flush(publishing);
    assert_int_equal(integer_of(ASK("HEXISTS tidings:hourly:oil 1969-12-31T23:00:00Z")), 1);
    assert_int_equal(integer_of(ASK("XLEN tidings:stream:oil")), 1);
    assert_int_equal(redis_publisher_stats(publishing.publisher).errors, 0);
}

/* Whether the writer gets the lease on a new connection. */
static bool acquires_lease(RedisWriter *writer, bool caught_up)
{
    writer_disconnect(writer);
    writer->link = link_open(&(RedisUrl){0}, &(Endpoint){server.socket, 0}, NULL, NULL, NULL);
    assert_true(writer_read_lease(writer, NULL));
    return writer_may_take_lease(writer, caught_up) && writer_take_lease(writer, NULL);
}

static bool writes(RedisWriter *writer, const char *value)
{
    LINK_QUEUE(writer_transaction(writer), "SET", "row", value);
    return writer_commit(writer, NULL);
}

static bool deletes(RedisWriter *writer)
{
    writer_queue_fenced(writer, "DEL", "row", NULL, 0);
    return writer_send_fenced(writer, NULL);
}

static void only_the_holder_of_the_lease_can_write(NO_STATE)
{
    RedisWriter first;
    RedisWriter standby;
    RedisWriter restarted;
    writer_init(&first, &(RedisConfig){.directory = "/data/a"}, server.socket);
    writer_init(&standby, &(RedisConfig){.directory = "/data/b"}, server.socket);
    writer_init(&restarted, &(RedisConfig){.directory = "/data/a"}, server.socket);
    assert_true(acquires_lease(&first, false));
    assert_true(writes(&first, "first"));
    assert_false(acquires_lease(&standby, true));

    assert_true(acquires_lease(&restarted, false));
    assert_false(deletes(&first));
    assert_false(writes(&first, "thawed"));
    assert_false(acquires_lease(&first, true));

    TELL("PEXPIRE tidings:lease 0");
    assert_false(acquires_lease(&standby, false));
    TELL("FLUSHALL");
    assert_false(acquires_lease(&standby, false));
    assert_true(acquires_lease(&standby, true));
    assert_true(writes(&standby, "standby"));
    assert_false(deletes(&restarted));
    assert_false(writes(&restarted, "late"));
    assert_text(ASK("GET row"), "standby");

    assert_true(deletes(&standby));
    assert_text(ASK("GET row"), "");
    writer_release(&standby);
    assert_true(acquires_lease(&restarted, true));
    writer_clear(&first);
    writer_clear(&standby);
    writer_clear(&restarted);
}

static void a_long_write_ends_once_the_lease_is_lost(NO_STATE)
{
    g_auto(RedisWriter) writer = {0};
    writer_init(&writer, &(RedisConfig){.directory = "/data/a"}, server.socket);
    assert_true(acquires_lease(&writer, false));
    TELL("SET tidings:lease another");
    for (size_t queued = 0; link_queued_words(writer.link) >= queued;) {
        LINK_QUEUE(writer_transaction(&writer), "SET", "row", "early");
        queued = link_queued_words(writer.link);
        assert_true(writer_commit_if_large(&writer, NULL));
    }
    assert_false(writes(&writer, "late"));
    assert_true(writer.needs_resync);
    assert_text(ASK("GET row"), "");
    assert_text(ASK("GET tidings:lease"), "another");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(redis_equals_a_naive_count_whatever_happens, empty_server),
        cmocka_unit_test_setup(the_ends_of_a_stream_move_without_a_rebuild, empty_server),
        cmocka_unit_test_setup(a_backfill_that_overlaps_the_last_hours_writes_each_hour_once,
                               empty_server),
        cmocka_unit_test_setup(revisions_do_not_pile_up_in_a_stream, empty_server),
        cmocka_unit_test_setup(a_gradual_rebuild_keeps_later_changes_readers_and_ids, empty_server),
        cmocka_unit_test_setup(what_a_predecessor_left_is_put_right, empty_server),
        cmocka_unit_test_setup(hours_before_1970_are_in_the_hash_alone, empty_server),
        cmocka_unit_test_setup(only_the_holder_of_the_lease_can_write, empty_server),
        cmocka_unit_test_setup(a_long_write_ends_once_the_lease_is_lost, empty_server),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}
