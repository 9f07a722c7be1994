#include "cluster/member.h"

#include "tests/support/testing.h"

#include <librdkafka/rdkafka_mock.h>

enum {
    BROKER = 1,
    SYNC_GROUP_REQUEST = 14,
    REFUSALS = 100,
    POLL_MICROSECONDS = 10000,
};

static void fail_test(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const KafkaPartitionList *list)
{
    fail_msg("there was a rebalance");
}

static size_t refusals_left(rd_kafka_mock_cluster_t *kafka)
{
    size_t count = 0;
    rd_kafka_mock_broker_error_stack_cnt(kafka, BROKER, SYNC_GROUP_REQUEST, &count);
    return count;
}

/* If this goes wrong, librdkafka aborts the process. */
static void a_member_may_leave_between_joining_and_its_first_assignment(G_GNUC_UNUSED void **state)
{
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, NULL, NULL, 0);
    rd_kafka_mock_cluster_t *kafka = rd_kafka_mock_cluster_new(host, 1);
    rd_kafka_mock_topic_create(kafka, "shards", 1, 1);
    for (int i = 0; i < REFUSALS; i++)
        rd_kafka_mock_broker_push_request_error_rtts(kafka, BROKER, SYNC_GROUP_REQUEST, 1,
                                                     RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS, 0);
    KafkaSettings settings = {.brokers = rd_kafka_mock_cluster_bootstraps(kafka)};
    g_autoptr(GPtrArray) topics = g_ptr_array_new();
    g_ptr_array_add(topics, (void *)"shards");
    MemberConfig config = {&settings, "group", topics, true, fail_test, fail_test, NULL};
    Member *member = member_join(&config, NULL);
    assert_non_null(member);
    while (refusals_left(kafka) == REFUSALS) {
        member_poll(member);
        g_usleep(POLL_MICROSECONDS);
    }
    member_leave(member, false);
    rd_kafka_mock_cluster_destroy(kafka);
    rd_kafka_destroy(host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_may_leave_between_joining_and_its_first_assignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
