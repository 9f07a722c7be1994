#include "cluster/router_backlog.h"

#include "cluster/limits.h"
#include "cluster/router_offsets.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/prober.h"

struct RouterBacklog {
    const RouterConfig *config;
    GPtrArray *topics;
    KafkaProber *prober;
    KafkaConnection *group; /* reads the routers' offsets, without joining them */
    KafkaProbe *latest;     /* NULL until the first probe */
    json_t *goals;          /* the first end that was seen of each partition, by its position key */
    int64_t measure_at;
    int64_t save_at;
    RoutingProgress progress;
};

static void release(RouterBacklog *backlog)
{
    g_clear_pointer(&backlog->prober, kafka_prober_free);
    g_clear_pointer(&backlog->group, kafka_connection_unref);
    g_clear_pointer(&backlog->latest, kafka_probe_free);
    g_ptr_array_unref(backlog->topics);
    json_decref(backlog->goals);
    g_free(backlog);
}

RouterBacklog *router_backlog_new(const RouterConfig *config, GError **error)
{
    RouterBacklog *backlog = g_new(RouterBacklog, 1);
    *backlog =
        (RouterBacklog){.config = config, .topics = g_ptr_array_new(), .goals = json_object()};
    for (size_t i = 0; i < config->topic_count; i++)
        g_ptr_array_add(backlog->topics, (void *)g_intern_string(config->topics[i].name));
    /* With read_committed, Kafka would withhold the offsets whenever a transaction is open. */
    const KafkaProperty fixed[] = {{"group.id", config->name},
                                   {"isolation.level", "read_uncommitted"},
                                   {"session.timeout.ms", G_STRINGIFY(KAFKA_COMMIT_TIMEOUT)},
                                   {"enable.auto.commit", "false"},
                                   {0}};
    KafkaRole role = {.type = RD_KAFKA_CONSUMER, .fixed = fixed};
    backlog->group = kafka_connection_new(config->settings, &role, error);
    if (backlog->group)
        backlog->prober = kafka_prober_new(config->settings, false, error);
    if (!backlog->prober)
        g_clear_pointer(&backlog, release);
    return backlog;
}

static const KafkaPartitionProbe *partition_at(const RouterBacklog *backlog, size_t index)
{
    return &g_array_index(backlog->latest->partitions, KafkaPartitionProbe, index);
}

/* Returns the offsets of the latest probe's partitions, in its order, or NULL. The router reports
 * any lasting failure, because it makes the same request. */
static KafkaPartitionList *fetch_offsets(RouterBacklog *backlog)
{
    if (!backlog->latest || !backlog->latest->answered)
        return NULL;
    g_autoptr(KafkaPartitionList) offsets = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < backlog->latest->partitions->len; i++) {
        const KafkaCursor *name = &partition_at(backlog, i)->before;
        rd_kafka_topic_partition_list_add(offsets, name->topic, name->partition);
    }
    return router_offsets_fetch(backlog->group, offsets, NULL) ? g_steal_pointer(&offsets) : NULL;
}

/* A disk that cannot take this file cannot take the shards' either, and those report it. */
static void save_offsets(RouterBacklog *backlog, const KafkaPartitionList *offsets)
{
    g_autoptr(GError) error = NULL;
    if (!router_offsets_save_copy(backlog->config->directory, backlog->config->name, offsets,
                                  &error))
        g_info("%s", error->message);
    backlog->save_at = kafka_clock() + KAFKA_PROBE_INTERVAL;
}

void router_backlog_free(RouterBacklog *backlog)
{
    g_autoptr(KafkaPartitionList) offsets = fetch_offsets(backlog);
    if (offsets)
        save_offsets(backlog, offsets);
    release(backlog);
}

/* A goal moves back if the topic was recreated and is shorter now. */
static int64_t goal_of(RouterBacklog *backlog, const KafkaPartitionProbe *partition)
{
    g_autofree char *key = kafka_position_key(partition->before.topic, partition->before.partition);
    if (!json_object_get(backlog->goals, key))
        json_object_set_new(backlog->goals, key, json_integer(partition->high));
    return MIN(json_integer_value(json_object_get(backlog->goals, key)), partition->high);
}

static void compare(RouterBacklog *backlog, const KafkaPartitionList *offsets)
{
    RoutingProgress now = {.caught_up = !backlog->latest->error};
    for (int i = 0; i < offsets->cnt; i++) {
        const KafkaPartitionProbe *partition = partition_at(backlog, (size_t)i);
        if (!partition->answered)
            continue;
        int64_t next = MAX(offsets->elems[i].offset, partition->low);
        now.lag += MAX(partition->high - next, 0);
        now.caught_up &= next >= goal_of(backlog, partition);
    }
    now.caught_up |= backlog->progress.caught_up;
    backlog->progress = now;
}

/* Returns whether a probe has just finished. */
static bool probe_ends(RouterBacklog *backlog)
{
    if (kafka_prober_is_due(backlog->prober, false))
        kafka_prober_start(backlog->prober,
                           (KafkaProbeRequest){
                               .topics = g_ptr_array_ref(backlog->topics),
                               .cursors = g_array_new(false, false, sizeof(KafkaCursor)),
                               .positions = json_object(),
                           });
    KafkaProbe *probe = kafka_prober_collect(backlog->prober);
    if (!probe)
        return false;
    g_clear_pointer(&backlog->latest, kafka_probe_free);
    backlog->latest = probe;
    return true;
}

RoutingProgress router_backlog_measure(RouterBacklog *backlog)
{
    /* Events such as connection errors would pile up if they were never served. */
    rd_kafka_poll(kafka_connection_handle(backlog->group), 0);
    bool behind = backlog->progress.lag > 0 || !backlog->progress.caught_up;
    if (!probe_ends(backlog) && (!behind || kafka_until(backlog->measure_at)))
        return backlog->progress;
    g_autoptr(KafkaPartitionList) offsets = fetch_offsets(backlog);
    backlog->measure_at = kafka_clock() + CLUSTER_BACKLOG_INTERVAL;
    if (offsets)
        compare(backlog, offsets);
    if (offsets && !kafka_until(backlog->save_at))
        save_offsets(backlog, offsets);
    return backlog->progress;
}
