/* These tests run against a real server: redis-server, or the program that REDIS_SERVER names. */
#include "sink/redis/publisher.h"

#include "sink/redis/writer.h"
#include "tests/support/testing.h"
#include "tests/support/watch_rig.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 20000,
    POLL_US = 2000,
    SEEDS = 4,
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

static RedisPublisher *publish(const WatchRig *rig)
{
    const RedisConfig config = {.url = server.socket, .directory = rig->directory};
    return redis_publisher_start(&config, rig->engine, NULL);
}

static void flush(RedisPublisher *publisher)
{
    g_autoptr(GError) error = NULL;
    if (!redis_publisher_flush(publisher, PATIENCE_MS, &error))
        fail_msg("%s", error->message);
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
        g_autofree char *json = g_strdup_printf(
            "{\"hits\":%s,\"total\":%s,\"ratio\":%s,\"tone\":null}", reply_text(fields->element[1]),
            reply_text(fields->element[3]), reply_text(fields->element[5]));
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
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(WatchRig) rig = rig_new();
        rig->retain = seed % 2 ? 20 * HOUR_MS : 0;
        bool fickle_is_oil = false;
        rig_watch(rig, "steady", "oil", NULL);
        rig_watch(rig, "fickle", "gas", "source:One");
        rig_restart(rig);
        g_autoptr(RedisPublisher) publisher = publish(rig);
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
            flush(publisher);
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
    g_autoptr(RedisPublisher) publisher = publish(rig);
    add_story(rig, 0, "oil");
    flush(publisher);
    /* A rebuild would drop this consumer group, so its survival shows that the stream was not
     * rebuilt. */
    TELL("XGROUP CREATE tidings:stream:oil readers 0");
    const int hours[] = {1, 1, 2, 3, 3, 2, 3, 4};
    for (size_t i = 0; i < G_N_ELEMENTS(hours); i++) {
        add_story(rig, hours[i], i % 2 ? "oil" : "gas");
        flush(publisher);
    }
    assert_published("oil", "2=1/2 3=1/3 4=1/1 ");
    assert_int_equal(integer_of(ASK("XGROUP DESTROY tidings:stream:oil readers")), 1);
    assert_int_equal(redis_publisher_stats(publisher).reconciles, 1);
}

static void revisions_do_not_pile_up_in_a_stream(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig_watch(rig, "oil", "oil", NULL);
    g_autoptr(RedisPublisher) publisher = publish(rig);
    for (int i = 0; i < 250; i++) {
        add_story(rig, i / 50, "oil");
        flush(publisher);
    }
    assert_published("oil", "0=50/50 1=50/50 2=50/50 3=50/50 4=50/50 ");
    g_autoptr(redisReply) first = ASK("XRANGE tidings:stream:oil - + COUNT 1");
    assert_true(g_str_has_suffix(reply_text(reply_element(reply_element(first, 0), 0)), "-0"));
}

static void what_a_predecessor_left_is_put_right(NO_STATE)
{
    TELL("HSET tidings:watches gone tin oil old");
    TELL("HSET tidings:hourly:gone 2023-09-29T18:00:00Z x");
    TELL("XADD tidings:stream:gone 1-0 hits 1");
    TELL("HSET tidings:hourly:oil 2023-09-29T18:00:00Z x 2023-09-29T23:00:00Z y junk z");
    TELL("XADD tidings:stream:oil * hits 9");
    TELL("SET tidings:hourly:gas text");
    TELL("SET tidings:stream:gas text");
    TELL("SET other kept");
    g_autoptr(WatchRig) rig = rig_new();
    rig_watch(rig, "oil", "oil", NULL);
    rig_watch(rig, "gas", "gas", NULL);
    add_story(rig, 0, "oil");
    rig_settle(rig);
    g_autoptr(RedisPublisher) publisher = publish(rig);
    flush(publisher);
    assert_published("oil", "0=1/1 ");
    assert_published("gas", "0=0/1 ");
    assert_published("gone", "");
    assert_text(ASK("GET other"), "kept");

    TELL("XSETID tidings:stream:oil 9999999999999-0");
    add_story(rig, 1, "oil");
    rig_unwatch(rig, "gas");
    flush(publisher);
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
    g_autoptr(RedisPublisher) publisher = publish(rig);
    flush(publisher);
    stories_apply(rig->store, STORIES({.time = "1970-01-01T00:40:00Z", .title = "gas"}));
    flush(publisher);
    assert_int_equal(integer_of(ASK("HEXISTS tidings:hourly:oil 1969-12-31T23:00:00Z")), 1);
    assert_int_equal(integer_of(ASK("XLEN tidings:stream:oil")), 1);
    assert_int_equal(redis_publisher_stats(publisher).errors, 0);
}

/* Whether the writer gets the lease on a new connection. */
static bool acquires_lease(RedisWriter *writer, bool caught_up)
{
    writer_disconnect(writer);
    writer->link = link_open(&(RedisUrl){0}, &(Endpoint){server.socket, 0}, NULL, NULL, NULL);
    g_autofree char *holder = NULL;
    assert_true(writer_acquire_lease(writer, caught_up, &holder, NULL));
    return !holder;
}

static bool writes(RedisWriter *writer, const char *value)
{
    LINK_QUEUE(writer_transaction(writer), "SET", "row", value);
    return writer_commit(writer, NULL);
}

static void only_the_holder_of_the_lease_can_write(NO_STATE)
{
    RedisWriter first;
    RedisWriter standby;
    RedisWriter restarted;
    writer_init(&first, "tidings", "/data/a");
    writer_init(&standby, "tidings", "/data/b");
    writer_init(&restarted, "tidings", "/data/a");
    assert_true(acquires_lease(&first, false));
    assert_true(writes(&first, "first"));
    assert_false(acquires_lease(&standby, true));

    assert_true(acquires_lease(&restarted, false));
    assert_false(writes(&first, "thawed"));
    assert_false(acquires_lease(&first, true));

    TELL("PEXPIRE tidings:lease 0");
    assert_false(acquires_lease(&standby, false));
    TELL("FLUSHALL");
    assert_false(acquires_lease(&standby, false));
    assert_true(acquires_lease(&standby, true));
    assert_true(writes(&standby, "standby"));
    assert_false(writes(&restarted, "late"));
    assert_text(ASK("GET row"), "standby");

    writer_release(&standby);
    assert_true(acquires_lease(&restarted, true));
    writer_clear(&first);
    writer_clear(&standby);
    writer_clear(&restarted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(redis_equals_a_naive_count_whatever_happens, empty_server),
        cmocka_unit_test_setup(the_ends_of_a_stream_move_without_a_rebuild, empty_server),
        cmocka_unit_test_setup(revisions_do_not_pile_up_in_a_stream, empty_server),
        cmocka_unit_test_setup(what_a_predecessor_left_is_put_right, empty_server),
        cmocka_unit_test_setup(hours_before_1970_are_in_the_hash_alone, empty_server),
        cmocka_unit_test_setup(only_the_holder_of_the_lease_can_write, empty_server),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}
