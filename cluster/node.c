#include "cluster/node.h"

#include "base/error.h"
#include "cluster/bounded.h"
#include "cluster/limits.h"
#include "cluster/router.h"
#include "cluster/shard_consumer.h"
#include "cluster/state.h"
#include "cluster/topic.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/outage.h"

struct ClusterNode {
    KafkaConsumerConfig config;
    KafkaConnection *probe;
    Cluster *cluster;
    char *url;
    char *name; /* set before the router and the shard consumer start */
    pthread_t overseer;
    pthread_t follower;
    atomic_bool reachable;
    GError *failure; /* the shard consumer's */

    pthread_mutex_t lock; /* guards the rest */
    KafkaStatus routing;
    GError *routing_trouble;
    KafkaStatus status;
    char *problem;
};

ClusterNode *node_new(const KafkaConsumerConfig *config, GError **error)
{
    static const KafkaProperty fixed[] = {
        {"group.id", NULL}, {"allow.auto.create.topics", "false"}, {0}};
    KafkaRole role = {.type = RD_KAFKA_CONSUMER, .fixed = fixed};
    KafkaConnection *probe = kafka_connection_new(&config->settings, &role, error);
    if (!probe)
        return NULL;
    ClusterNode *node = g_new(ClusterNode, 1);
    *node = (ClusterNode){.config = *config, .probe = probe, .lock = PTHREAD_MUTEX_INITIALIZER};
    return node;
}

/* Returns whether the node goes on. */
static bool rest(ClusterNode *node, int64_t milliseconds)
{
    for (int64_t end = kafka_clock() + milliseconds; !atomic_load(&node->cluster->stopping);) {
        int64_t left = end - kafka_clock();
        if (left <= 0)
            return true;
        g_usleep((gulong)MIN(left, KAFKA_TICK) * G_TIME_SPAN_MILLISECOND);
    }
    return false;
}

static void *route(void *context)
{
    ClusterNode *node = context;
    RouterConfig config = {&node->config.settings,
                           node->config.topics,
                           node->config.topic_count,
                           node->name,
                           node->url,
                           node->cluster->metadata.shards};
    Router *router = router_new(&config);
    for (bool routed = true; rest(node, routed ? 0 : KAFKA_RETRY_EVERY);) {
        GError *trouble = NULL;
        routed = router_step(router, &trouble);
        LOCK_GUARD(&node->lock);
        kafka_status_clear(&node->routing);
        router_measure(router, &node->routing);
        g_clear_error(&node->routing_trouble);
        node->routing_trouble = trouble;
    }
    router_free(router, atomic_load(&node->reachable));
    return NULL;
}

static bool keep_once(ClusterNode *node, ShardConsumer *shard_consumer)
{
    KafkaStatus status;
    pthread_mutex_lock(&node->lock);
    kafka_status_copy(&status, &node->routing);
    pthread_mutex_unlock(&node->lock);
    bool kept = shard_consumer_step(shard_consumer, &status);
    LOCK_GUARD(&node->lock);
    kafka_status_clear(&node->status);
    node->status = status;
    return kept;
}

static void *keep(void *context)
{
    ClusterNode *node = context;
    ShardConsumer *shard_consumer = shard_consumer_new(node->cluster, &node->config.settings,
                                                       node->name, node->url, &node->failure);
    while (shard_consumer && rest(node, 0) && keep_once(node, shard_consumer))
        continue;
    if (!shard_consumer ||
        !shard_consumer_free(shard_consumer, atomic_load(&node->reachable), &node->failure))
        node->config.on_end(node->config.context);
    return NULL;
}

static void check_kafka(ClusterNode *node, GError **error)
{
    g_autofree char *shards = topic_of_shards(node->name);
    bool sound = kafka_connection_has_topic(node->probe, shards, KAFKA_FIRST_TIMEOUT, error);
    atomic_store(&node->reachable, sound);
    for (size_t i = 0; sound && i < node->config.topic_count; i++)
        sound = kafka_connection_has_topic(node->probe, node->config.topics[i].name,
                                           KAFKA_FIRST_TIMEOUT, error);
    LOCK_GUARD(&node->lock);
    if (sound && node->routing_trouble)
        *error = g_error_copy(node->routing_trouble);
}

static void note_trouble(ClusterNode *node, KafkaOutage *outage, const GError *trouble)
{
    kafka_outage_note(outage, trouble, true, kafka_clock());
    kafka_outage_mention(outage, trouble, kafka_clock());
    LOCK_GUARD(&node->lock);
    g_free(node->problem);
    node->problem = trouble ? g_strdup(trouble->message) : NULL;
}

static void *oversee(void *context)
{
    ClusterNode *node = context;
    KafkaOutage outage = {0};
    do {
        g_autoptr(GError) trouble = NULL;
        node->name = topic_prepare(node->cluster, node->probe, &trouble);
        note_trouble(node, &outage, trouble);
    } while (!node->name && rest(node, KAFKA_RETRY_EVERY));
    if (!node->name)
        return NULL;
    pthread_t router = thread_start("router", route, node);
    pthread_t shard_consumer = thread_start("keeper", keep, node);
    do {
        g_autoptr(GError) trouble = NULL;
        check_kafka(node, &trouble);
        note_trouble(node, &outage, trouble);
    } while (rest(node, KAFKA_SURVEY_EVERY));
    pthread_join(router, NULL);
    pthread_join(shard_consumer, NULL);
    return NULL;
}

/* A shard that changes hands is silent for a moment, which is not worth a line in the log. */
static void *follow(void *context)
{
    ClusterNode *node = context;
    int64_t whole_at = kafka_clock();
    bool mentioned = false;
    while (rest(node, CLUSTER_LOOK_EVERY)) {
        g_autoptr(GError) trouble = NULL;
        g_autoptr(Snapshot) snapshot = cluster_snapshot(node->cluster, false, &trouble);
        whole_at = snapshot ? kafka_clock() : whole_at;
        bool lasting = kafka_clock() - whole_at > CLUSTER_QUERY_PATIENCE;
        if (lasting && trouble && !mentioned)
            g_warning("%s; queries fail until it answers", trouble->message);
        if (snapshot && mentioned)
            g_message("every shard answers again");
        mentioned = lasting;
    }
    return NULL;
}

void node_start(ClusterNode *node, Cluster *cluster, const char *url)
{
    node->cluster = cluster;
    node->url = g_strdup(url);
    node->overseer = thread_start("overseer", oversee, node);
    node->follower = thread_start("follower", follow, node);
}

bool node_stop(ClusterNode *node, GError **error)
{
    if (!node->cluster)
        return true;
    atomic_store(&node->cluster->stopping, true);
    pthread_join(node->overseer, NULL);
    pthread_join(node->follower, NULL);
    if (node->failure)
        g_propagate_error(error, g_error_copy(node->failure));
    return !node->failure;
}

void node_free(ClusterNode *node)
{
    bounded_release((GDestroyNotify)kafka_connection_free, node->probe);
    kafka_status_clear(&node->routing);
    kafka_status_clear(&node->status);
    g_clear_error(&node->routing_trouble);
    g_clear_error(&node->failure);
    g_free(node->problem);
    g_free(node->name);
    g_free(node->url);
    g_free(node);
}

void node_status(ClusterNode *node, KafkaStatus *status)
{
    LOCK_GUARD(&node->lock);
    kafka_status_copy(status, &node->status);
    if (node->problem) {
        g_free(status->problem);
        status->problem = g_strdup(node->problem);
    }
}
