/* The Kafka clients against the embedded broker. tests/e2e/test_kafka.py has the real one. */
#include "tests/support/testing.h"

#include "base/error.h"
#include "consumer/kafka/embedded.h"
#include "consumer/kafka/fetcher.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/outage.h"
#include "consumer/kafka/probe.h"
#include "consumer/kafka/producer.h"

#define TOPIC "news"
#define TIMEOUT 30000
#define PROPERTIES(...) ((const char *const[]){__VA_ARGS__, NULL})

static KafkaEmbedded *broker_holding(const char *const *values)
{
    KafkaEmbedded *broker = kafka_embedded_start(TOPIC, 1, NULL);
    KafkaSettings settings = {kafka_embedded_address(broker),
                              .properties = PROPERTIES("enable.idempotence=false")};
    g_autoptr(KafkaProducer) producer = kafka_producer_new(&settings, TOPIC, NULL);
    for (; *values; values++)
        assert_true(kafka_producer_send(producer, (Slice){0}, slice_of(*values), NULL));
    assert_true(kafka_producer_flush(producer, NULL));
    return broker;
}

static KafkaConnection *reader_of(const KafkaEmbedded *broker, const char *const *properties,
                                  bool *skip_history)
{
    KafkaSettings settings = {kafka_embedded_address(broker), .properties = properties};
    return kafka_fetcher_connect(&settings, NULL, false, skip_history, NULL);
}

/* Offers the first `count` messages to the cursor, and returns how many it took. */
static int read_from_start(const KafkaEmbedded *broker, KafkaCursor *cursor, int count)
{
    g_autoptr(KafkaConnection) reader = reader_of(broker, NULL, &(bool){false});
    rd_kafka_t *handle = kafka_connection_handle(reader);
    g_autoptr(KafkaPartitionList) list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, TOPIC, 0)->offset = 0;
    assert_int_equal(rd_kafka_assign(handle, list), 0);
    int taken = 0;
    for (int i = 0; i < count; i++) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(handle, TIMEOUT);
        assert_true(message && !message->err);
        taken += kafka_cursor_advance(cursor, message);
        rd_kafka_message_destroy(message);
    }
    return taken;
}

static KafkaPartitionProbe probe_of(const KafkaEmbedded *broker, const KafkaCursor *cursor)
{
    KafkaSettings settings = {.brokers = kafka_embedded_address(broker)};
    g_autoptr(KafkaConnection) connection = kafka_probe_connect(&settings, false, NULL);
    g_auto(KafkaProbeRequest) request = {.topics = g_ptr_array_new(),
                                         .cursors = g_array_new(false, false, sizeof(KafkaCursor))};
    g_ptr_array_add(request.topics, (void *)cursor->topic);
    g_array_append_val(request.cursors, *cursor);
    g_autoptr(KafkaProbe) probe = kafka_probe_run(connection, &request, TIMEOUT);
    assert_null(probe->error);
    assert_int_equal(probe->partitions->len, 1);
    return g_array_index(probe->partitions, KafkaPartitionProbe, 0);
}

static KafkaCursor new_cursor(void)
{
    return kafka_cursor_load(g_intern_string(TOPIC), 0, NULL);
}

static void messages_that_are_delivered_again_are_dropped(NO_STATE)
{
    g_autoptr(KafkaEmbedded) broker = broker_holding(PROPERTIES("a", "b", "c"));
    KafkaCursor cursor = new_cursor();
    assert_int_equal(read_from_start(broker, &cursor, 2), 2);
    assert_int_equal(read_from_start(broker, &cursor, 3), 1);
    assert_int_equal(cursor.next, 3);
}

static void an_anchor_matches_only_its_own_log(NO_STATE)
{
    g_autoptr(KafkaEmbedded) original = broker_holding(PROPERTIES("a", "b", "c"));
    KafkaCursor cursor = new_cursor();
    read_from_start(original, &cursor, 2);
    KafkaPartitionProbe same = probe_of(original, &cursor);
    assert_int_equal(same.high, 3);
    assert_true(kafka_cursor_confirm(&cursor, &same));
    assert_int_equal(cursor.next, 2);

    g_autoptr(KafkaEmbedded) regrown = broker_holding(PROPERTIES("w", "x", "y", "z"));
    KafkaPartitionProbe other = probe_of(regrown, &cursor);
    assert_false(kafka_cursor_confirm(&cursor, &other));
    assert_int_equal(cursor.next, 0);
}

static void the_anchor_moves_only_to_what_was_read_before_the_probe(NO_STATE)
{
    KafkaCursor before = {TOPIC, 0, .next = 5, .anchor = {0, 10}, .last = {4, 14}};
    KafkaCursor cursor = {TOPIC, 0, .next = 9, .anchor = {0, 10}, .last = {8, 18}};
    assert_true(kafka_cursor_confirm(&cursor, &(KafkaPartitionProbe){before, true, .high = 7}));
    assert_int_equal(cursor.anchor.offset, 4);
    assert_int_equal(cursor.next, 9);
}

static void a_cursor_is_placed_within_the_log(NO_STATE)
{
    const struct {
        int64_t next, anchor;
        bool skip_history;
        int64_t placed, missed;
    } cases[] = {
        {KAFKA_NO_OFFSET, KAFKA_NO_OFFSET, false, 50, 0},
        {KAFKA_NO_OFFSET, KAFKA_NO_OFFSET, true, 90, 0},
        {10, 9, false, 50, 40},
        {50, 49, false, 50, 0},
        {70, 69, false, 70, 0},
        {70, KAFKA_NO_OFFSET, false, 50, 0},
        {70, KAFKA_NO_OFFSET, true, 70, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        KafkaCursor cursor = {TOPIC, .next = cases[i].next, .anchor = {.offset = cases[i].anchor}};
        KafkaPartitionProbe probe = {cursor, true, .low = 50, .high = 90};
        assert_int_equal(kafka_cursor_place(&cursor, &probe, cases[i].skip_history),
                         cases[i].missed);
        assert_int_equal(cursor.next, cases[i].placed);
    }
}

static char *property_of(const KafkaConnection *connection, const char *name)
{
    return kafka_properties_get(rd_kafka_conf(kafka_connection_handle(connection)), name);
}

static void assert_property(const KafkaConnection *connection, const char *name, const char *value)
{
    g_autofree char *actual = property_of(connection, name);
    assert_string_equal(actual, value);
}

static void users_set_any_property_but_those_that_would_lose_messages(NO_STATE)
{
    g_autoptr(KafkaEmbedded) broker = kafka_embedded_start(TOPIC, 1, NULL);
    bool skip_history = false;
    g_autoptr(KafkaConnection) reader = reader_of(
        broker,
        PROPERTIES("fetch.wait.max.ms=7", "enable.auto.commit=true", "auto.offset.reset=end"),
        &skip_history);
    assert_true(skip_history);
    assert_property(reader, "fetch.wait.max.ms", "7");
    assert_property(reader, "enable.auto.commit", "false");
    assert_property(reader, "auto.offset.reset", "error");
    assert_property(reader, "check.crcs", "true");
}

static void a_full_queue_pauses_briefly_or_holds_a_second_of_ingest(NO_STATE)
{
    g_autoptr(KafkaEmbedded) broker = kafka_embedded_start(TOPIC, 1, NULL);
    g_autoptr(KafkaConnection) reader = reader_of(broker, NULL, &(bool){false});
    g_autofree char *pause = property_of(reader, "fetch.queue.backoff.ms");
    if (pause)
        assert_string_equal(pause, "10");
    else
        assert_property(reader, "queued.max.messages.kbytes", "262144");
}

static void a_wrong_property_is_named_but_its_secret_is_not(NO_STATE)
{
    g_setenv("KAFKA_TEST_SECRET", "hunter2", true);
    const char *cases[][2] = {
        {"sasl.pasword=hunter2", "sasl.pasword"},
        {"sasl.password:hunter2", "name=value"},
        {"sasl.password hunter2=", "name=value"},
        {"security.protocol=${env:KAFKA_TEST_SECRET}", "security.protocol"},
        {"sasl.password=${env:KAFKA_TEST_UNSET}", "KAFKA_TEST_UNSET"},
        {"sasl.password=${file:/nonexistent/secret}", "/nonexistent/secret"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        KafkaSettings settings = {.properties = PROPERTIES(cases[i][0])};
        assert_null(kafka_probe_connect(&settings, false, &error));
        assert_int_equal(error->code, ERROR_USAGE);
        assert_non_null(strstr(error->message, cases[i][1]));
        assert_null(strstr(error->message, "hunter2"));
    }
}

static void a_property_file_from_windows_is_read_and_the_command_line_wins(NO_STATE)
{
    char *directory = scratch_new();
    g_autofree char *path = g_build_filename(directory, "kafka.conf", NULL);
    const char *text = "\xEF\xBB\xBF# Ours\r\nclient.id = desk\r\n\r\nsasl.password=a=b #c\r\n"
                       "client.rack=east\r\n";
    assert_true(g_file_set_contents(path, text, -1, NULL));
    g_autoptr(KafkaEmbedded) broker = kafka_embedded_start(TOPIC, 1, NULL);
    KafkaSettings settings = {kafka_embedded_address(broker), path, PROPERTIES("client.rack=west")};
    g_autoptr(KafkaConnection) connection = kafka_probe_connect(&settings, false, NULL);
    assert_property(connection, "client.id", "desk");
    assert_property(connection, "sasl.password", "a=b #c");
    assert_property(connection, "client.rack", "west");
    scratch_remove(directory);
}

static void the_producer_goes_on_after_a_message_that_is_too_large(NO_STATE)
{
    g_autoptr(KafkaEmbedded) broker = kafka_embedded_start(TOPIC, 1, NULL);
    KafkaSettings settings = {kafka_embedded_address(broker),
                              .properties = PROPERTIES("message.max.bytes=1000")};
    g_autoptr(KafkaProducer) producer = kafka_producer_new(&settings, TOPIC, NULL);
    g_autofree char *large = g_strnfill(2000, 'x');
    g_autoptr(GError) error = NULL;
    assert_false(kafka_producer_send(producer, (Slice){0}, slice_of(large), &error));
    assert_int_equal(error->code, ERROR_RECORD);
    assert_true(kafka_producer_send(producer, slice_of("key"), slice_of("small"), NULL));
    assert_true(kafka_producer_flush(producer, NULL));
    KafkaCursor cursor = new_cursor();
    assert_int_equal(probe_of(broker, &cursor).high, 1);
}

static void a_bounded_run_gives_up_soon_only_if_refused_from_the_start(NO_STATE)
{
    GError refusal = {TIDINGS_ERROR, ERROR_FAILED, NULL};
    GError silence = {TIDINGS_ERROR, ERROR_UNAVAILABLE, NULL};
    KafkaOutage outage = {0};
    assert_true(kafka_outage_update(&outage, &refusal, false, 0));
    assert_false(kafka_outage_update(&outage, &refusal, false, KAFKA_REFUSAL_TIMEOUT));
    assert_true(kafka_outage_update(&outage, &refusal, true, KAFKA_REFUSAL_TIMEOUT));
    assert_true(kafka_outage_update(&outage, &silence, false, KAFKA_REFUSAL_TIMEOUT));
    assert_false(kafka_outage_update(&outage, &silence, true, KAFKA_OUTAGE_TIMEOUT));
    assert_true(kafka_outage_update(&outage, NULL, true, KAFKA_OUTAGE_TIMEOUT));
    assert_true(kafka_outage_update(&outage, &silence, true, KAFKA_OUTAGE_TIMEOUT + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_that_are_delivered_again_are_dropped),
        cmocka_unit_test(an_anchor_matches_only_its_own_log),
        cmocka_unit_test(the_anchor_moves_only_to_what_was_read_before_the_probe),
        cmocka_unit_test(a_cursor_is_placed_within_the_log),
        cmocka_unit_test(users_set_any_property_but_those_that_would_lose_messages),
        cmocka_unit_test(a_full_queue_pauses_briefly_or_holds_a_second_of_ingest),
        cmocka_unit_test(a_wrong_property_is_named_but_its_secret_is_not),
        cmocka_unit_test(a_property_file_from_windows_is_read_and_the_command_line_wins),
        cmocka_unit_test(the_producer_goes_on_after_a_message_that_is_too_large),
        cmocka_unit_test(a_bounded_run_gives_up_soon_only_if_refused_from_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
