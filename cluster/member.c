#include "cluster/member.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "consumer/kafka/background.h"
#include "consumer/kafka/limits.h"

struct Member {
    MemberConfig config; /* its settings and topics are used only while joining */
    KafkaConnection *connection;
    bool has_been_assigned;
    bool leaving;
    GError *error;
};

/* librdkafka waits for an assignment before it goes on. It is given an empty one, so that this
 * client fetches nothing. */
static void finish_rebalance(const Member *member, rd_kafka_t *handle, bool assigned)
{
    g_autoptr(KafkaPartitionList) none = rd_kafka_topic_partition_list_new(0);
    if (!member->config.cooperative) {
        rd_kafka_assign(handle, assigned ? none : NULL);
        return;
    }
    g_autoptr(KafkaError) failure = assigned ? rd_kafka_incremental_assign(handle, none)
                                             : rd_kafka_incremental_unassign(handle, none);
    if (failure)
        g_warning("Kafka: %s", rd_kafka_error_string(failure));
}

static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event,
                         KafkaPartitionList *partitions, void *opaque)
{
    Member *member = kafka_connection_context(opaque);
    const MemberConfig *config = &member->config;
    bool assigned = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    member->has_been_assigned |= assigned;
    if (assigned)
        g_clear_error(&member->error);
    if (!member->leaving)
        (assigned ? config->assigned : config->revoked)(config->context, partitions);
    finish_rebalance(member, handle, assigned);
}

static void set_callback(rd_kafka_conf_t *conf, G_GNUC_UNUSED void *adjustment)
{
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
}

Member *member_join(const MemberConfig *config, GError **error)
{
    static const KafkaProperty defaults[] = {
        {"session.timeout.ms", G_STRINGIFY(CLUSTER_SESSION_TIMEOUT)},
        {"heartbeat.interval.ms", G_STRINGIFY(CLUSTER_HEARTBEAT_INTERVAL)},
        /* This is how the group hears of new topics and partitions. */
        {"topic.metadata.refresh.interval.ms", G_STRINGIFY(KAFKA_PROBE_INTERVAL)},
        {0},
    };
    const KafkaProperty fixed[] = {
        {"group.id", config->group},
        {"partition.assignment.strategy",
         config->cooperative ? "cooperative-sticky" : "roundrobin"},
        {"enable.auto.commit", "false"},
        {0},
    };
    g_autofree Member *member = g_new(Member, 1);
    *member = (Member){.config = *config};
    KafkaRole role = {RD_KAFKA_CONSUMER, defaults,          fixed,
                      set_callback,      .context = member, .internal = true};
    member->connection = kafka_connection_new(config->settings, &role, error);
    if (!member->connection)
        return NULL;
    rd_kafka_t *handle = kafka_connection_handle(member->connection);
    rd_kafka_poll_set_consumer(handle);
    g_autoptr(KafkaPartitionList) topics = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < config->topics->len; i++)
        rd_kafka_topic_partition_list_add(topics, config->topics->pdata[i], RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(handle, topics);
    return g_steal_pointer(&member);
}

/* Before version 2.3, librdkafka aborts the process if a cooperative consumer is destroyed after it
 * has joined its group but before its first assignment. */
static void release(Member *member)
{
    if (member->config.cooperative && !member->has_been_assigned)
        kafka_connection_abandon(member->connection);
    else
        kafka_connection_unref(member->connection);
    g_clear_error(&member->error);
    g_free(member);
}

static void close_and_release(void *data)
{
    Member *member = data;
    rd_kafka_consumer_close(kafka_connection_handle(member->connection));
    release(member);
}

void member_leave(Member *member, bool reachable)
{
    member->leaving = true;
    if (reachable)
        background_release(close_and_release, member);
    else
        release(member);
}

/* Any other error passes by itself, or is one that the tracker's probes report. */
static bool prevents_joining(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__FATAL ||
           code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT ||
           code == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL;
}

void member_poll(Member *member)
{
    rd_kafka_t *handle = kafka_connection_handle(member->connection);
    for (rd_kafka_message_t *event; (event = rd_kafka_consumer_poll(handle, 0));) {
        if (prevents_joining(event->err)) {
            g_clear_error(&member->error);
            g_set_error(&member->error, TIDINGS_ERROR, ERROR_FAILED,
                        "cannot join the Kafka group %s: %s", member->config.group,
                        rd_kafka_message_errstr(event));
        }
        rd_kafka_message_destroy(event);
    }
}

const GError *member_error(const Member *member)
{
    return member->error;
}

KafkaConnection *member_connection(const Member *member)
{
    return member->connection;
}
