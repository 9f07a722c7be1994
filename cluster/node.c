#include "cluster/node.h"

#include "base/error.h"
#include "cluster/format1.h"
#include "cluster/limits.h"
#include "cluster/shard_consumer.h"
#include "cluster/state.h"
#include "cluster/topic.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/outage.h"

/* What the router's or the shard consumer's thread has last reported. */
typedef struct {
    KafkaStatus status;
    GError *error;
} Report;

struct ClusterNode {
    KafkaConsumerConfig config;
    KafkaConnection *admin; /* finds or creates the shards' topic, and is then closed */
    Cluster *cluster;
    char *url;
    char *name;           /* the cluster's name in Kafka, set before the router starts */
    RouterConfig routing; /* set together with the name */
    pthread_t supervisor;
    pthread_t follower;
    int64_t renew_keys_at; /* used only by the follower, once that has started */
    atomic_bool rejoin;    /* asks the shard consumer's thread to start again with a new client */

    pthread_mutex_t lock; /* Guards the reports, progress, keys, problem and failure. */
    Report router;
    Report shards;
    RoutingProgress progress;
    Format1Keys *format1_keys; /* NULL until they are known; the router waits for them */
    char *problem;             /* the cause of the present outage, or NULL */
    GError *failure;           /* why the node gave up, or NULL */
};

ClusterNode *node_new(const KafkaConsumerConfig *config, GError **error)
{
    static const KafkaProperty fixed[] = {
        {"group.id", NULL}, {"allow.auto.create.topics", "false"}, {0}};
    KafkaRole role = {.type = RD_KAFKA_CONSUMER, .fixed = fixed};
    KafkaConnection *admin = kafka_connection_new(&config->settings, &role, error);
    if (!admin)
        return NULL;
    ClusterNode *node = g_new(ClusterNode, 1);
    *node = (ClusterNode){.config = *config, .admin = admin, .lock = PTHREAD_MUTEX_INITIALIZER};
    return node;
}

static bool is_running(const ClusterNode *node)
{
    return !atomic_load(&node->cluster->stopping);
}

/* Sleeps, unless the node is stopped first. Returns whether it is still running. */
static bool sleep_while_running(const ClusterNode *node, int64_t milliseconds)
{
    int64_t deadline = kafka_clock() + milliseconds;
    for (int left; is_running(node) && (left = kafka_until(deadline));)
        g_usleep((gulong)MIN(left, KAFKA_TICK) * G_TIME_SPAN_MILLISECOND);
    return is_running(node);
}

/* Takes `failure`, and asks for the node to be stopped. */
static void give_up(ClusterNode *node, GError *failure)
{
    pthread_mutex_lock(&node->lock);
    bool first = !node->failure;
    g_propagate_error(first ? &node->failure : NULL, failure);
    pthread_mutex_unlock(&node->lock);
    if (first)
        node->config.on_end(node->config.context);
}

static void report_clear(Report *report)
{
    kafka_status_clear(&report->status);
    g_clear_error(&report->error);
}

/* Takes `status`. */
static void publish(ClusterNode *node, Report *report, KafkaStatus status, const GError *error)
{
    LOCK_GUARD(&node->lock);
    report_clear(report);
    *report = (Report){status, error ? g_error_copy(error) : NULL};
}

/* Returns a new reference, or NULL. */
static Format1Keys *known_format1_keys(ClusterNode *node)
{
    LOCK_GUARD(&node->lock);
    return node->format1_keys ? format1_keys_ref(node->format1_keys) : NULL;
}

/* The keys hold a snapshot, so they are renewed to let go of the files that have been merged. */
static void renew_format1_keys(ClusterNode *node)
{
    if (kafka_until(node->renew_keys_at))
        return;
    g_autoptr(Format1Keys) keys = cluster_format1_keys(node->cluster, NULL);
    if (!keys)
        return;
    node->renew_keys_at = kafka_clock() + CLUSTER_FORMAT1_INTERVAL;
    LOCK_GUARD(&node->lock);
    Format1Keys *earlier = node->format1_keys;
    node->format1_keys = keys;
    keys = earlier;
}

static void *run_router(void *context)
{
    ClusterNode *node = context;
    GError *failure = NULL;
    Router *router = router_new(&node->routing, &failure);
    if (!router) {
        give_up(node, failure);
        return NULL;
    }
    while (is_running(node)) {
        g_autoptr(Format1Keys) keys = known_format1_keys(node);
        if (keys)
            router_step(router, keys);
        else
            sleep_while_running(node, KAFKA_TICK);
        KafkaStatus status = {0};
        router_measure(router, &status);
        publish(node, &node->router, status, router_error(router));
    }
    router_free(router);
    return NULL;
}

/* The lag of this node's own router is fresher than the measurement of them all. */
static RoutingProgress routing_progress(ClusterNode *node)
{
    LOCK_GUARD(&node->lock);
    return (RoutingProgress){MAX(node->progress.lag, node->router.status.lag),
                             node->progress.caught_up};
}

/* Reads as one member of the shards' group, until the node stops, fails or is asked to rejoin. */
static bool consume_shards(ClusterNode *node, GError **error)
{
    ShardConsumer *consumer =
        shard_consumer_new(node->cluster, &node->config.settings, node->name, node->url, error);
    if (!consumer)
        return false;
    for (bool healthy = true;
         healthy && is_running(node) && !atomic_exchange(&node->rejoin, false);) {
        KafkaStatus status = {0};
        healthy = shard_consumer_step(consumer, routing_progress(node), &status);
        publish(node, &node->shards, status, shard_consumer_error(consumer));
    }
    return shard_consumer_free(consumer, error);
}

static void *run_shard_consumer(void *context)
{
    ClusterNode *node = context;
    GError *failure = NULL;
    while (is_running(node)) {
        if (!consume_shards(node, &failure)) {
            give_up(node, failure);
            break;
        }
    }
    return NULL;
}

/* The caller holds the lock. */
static void follow_outage(ClusterNode *node, KafkaOutage *outage, const GError *error)
{
    kafka_outage_update(outage, error, true, kafka_clock());
    kafka_outage_log(outage, error, kafka_clock());
    g_free(node->problem);
    node->problem = error ? g_strdup(error->message) : NULL;
}

/* Returns false if the node was stopped before the shards' topic could be found or created. */
static bool prepare_topic(ClusterNode *node, KafkaOutage *outage)
{
    do {
        g_autoptr(GError) error = NULL;
        node->name = topic_prepare(node->cluster, node->admin, &error);
        LOCK_GUARD(&node->lock);
        follow_outage(node, outage, error);
    } while (!node->name && sleep_while_running(node, KAFKA_RETRY_INTERVAL));
    node->routing = (RouterConfig){
        .settings = &node->config.settings,
        .topics = node->config.topics,
        .topic_count = node->config.topic_count,
        .directory = node->cluster->directory,
        .name = node->name,
        .url = node->url,
        .shards = node->cluster->metadata.shards,
    };
    return node->name != NULL;
}

/* Follows whether every shard has a node. Kafka may give one to a node that runs on a copy of this
 * directory. That shard's files here would still answer queries, but without any new story. */
typedef struct {
    int64_t check_at;
    int64_t owned_at;     /* when every shard last had a node, or Kafka could not assign them */
    int64_t rejoin_after; /* how long after `owned_at` the node next joins its group again */
    GError *error;
} OwnerCheck;

/* Returns the first shard that no node serves, or -1. */
static int find_unowned_shard(const Cluster *cluster)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        g_autofree char *directory = cluster_metadata_shard_path(cluster->directory, i);
        g_auto(ShardOwner) owner = {0};
        if (shard_owner_read(directory, &owner, NULL) && !owner.url)
            return (int)i;
    }
    return -1;
}

static void check_owners(const ClusterNode *node, OwnerCheck *check)
{
    if (kafka_until(check->check_at))
        return;
    check->check_at = kafka_clock() + KAFKA_RETRY_INTERVAL;
    g_clear_error(&check->error);
    int shard = find_unowned_shard(node->cluster);
    if (shard < 0)
        check->owned_at = kafka_clock();
    else if (kafka_clock() - check->owned_at > CLUSTER_UNOWNED_TIMEOUT)
        g_set_error(&check->error, TIDINGS_ERROR, ERROR_FAILED,
                    "no node on %s has shard %d, so it gets no new stories; check that no node "
                    "runs on a copy of this directory",
                    node->cluster->directory, shard);
}

/* After a broker's restart, the group may stay without an assignment until one of its members
 * leaves. The wait doubles, since joining again does not help if the cause is another. */
static void rejoin_if_stalled(ClusterNode *node, OwnerCheck *check)
{
    if (!check->error) {
        check->rejoin_after = CLUSTER_REJOIN_TIMEOUT;
    } else if (kafka_clock() - check->owned_at > check->rejoin_after) {
        g_message(
            "a shard still has no node, so this one leaves its Kafka group and joins it again");
        atomic_store(&node->rejoin, true);
        check->rejoin_after *= 2;
    }
}

/* Measures the backlog and logs outages, until the node is stopped. */
static void monitor_progress(ClusterNode *node, RouterBacklog *backlog, KafkaOutage *outage)
{
    OwnerCheck owners = {.owned_at = kafka_clock()};
    do {
        RoutingProgress progress = router_backlog_measure(backlog);
        check_owners(node, &owners);
        rejoin_if_stalled(node, &owners);
        LOCK_GUARD(&node->lock);
        node->progress = progress;
        const GError *error = node->shards.error ? node->shards.error : node->router.error;
        if (error)
            owners.owned_at = kafka_clock();
        follow_outage(node, outage, error ? error : owners.error);
    } while (sleep_while_running(node, KAFKA_TICK));
    g_clear_error(&owners.error);
}

/* Prepares the shards' topic, and then runs the router and the shard consumer. */
static void *supervise(void *context)
{
    ClusterNode *node = context;
    KafkaOutage outage = {0};
    if (!prepare_topic(node, &outage))
        return NULL;
    GError *failure = NULL;
    RouterBacklog *backlog = router_backlog_new(&node->routing, &failure);
    if (!backlog) {
        give_up(node, failure);
        return NULL;
    }
    pthread_t router = thread_start("router", run_router, node);
    pthread_t shard_consumer = thread_start("shard-consumer", run_shard_consumer, node);
    g_clear_pointer(&node->admin, kafka_connection_unref);
    monitor_progress(node, backlog, &outage);
    pthread_join(router, NULL);
    router_backlog_free(backlog);
    pthread_join(shard_consumer, NULL);
    return NULL;
}

/* Takes snapshots for the watches. A shard that changes hands is silent for a moment, so only a
 * lasting silence is logged. */
static void *follow_shards(void *context)
{
    ClusterNode *node = context;
    int64_t succeeded_at = kafka_clock();
    bool logged = false;
    while (sleep_while_running(node, CLUSTER_SNAPSHOT_INTERVAL)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Snapshot) snapshot = cluster_snapshot(node->cluster, &error);
        succeeded_at = snapshot ? kafka_clock() : succeeded_at;
        bool lasting = kafka_clock() - succeeded_at > CLUSTER_QUERY_TIMEOUT;
        if (lasting && error && !logged)
            g_warning("%s; queries fail until it answers", error->message);
        if (snapshot && logged)
            g_message("every shard answers again");
        logged = lasting;
        if (snapshot)
            cluster_tidy_listings(node->cluster, snapshot);
        renew_format1_keys(node);
    }
    return NULL;
}

void node_start(ClusterNode *node, Cluster *cluster, const char *url)
{
    node->cluster = cluster;
    node->url = g_strdup(url);
    if (!cluster->metadata.from_format1)
        renew_format1_keys(node);
    node->supervisor = thread_start("supervisor", supervise, node);
    node->follower = thread_start("follower", follow_shards, node);
}

bool node_stop(ClusterNode *node, GError **error)
{
    if (!node->cluster)
        return true;
    atomic_store(&node->cluster->stopping, true);
    pthread_join(node->supervisor, NULL);
    pthread_join(node->follower, NULL);
    g_clear_pointer(&node->format1_keys, format1_keys_unref);
    if (node->failure)
        g_propagate_error(error, g_error_copy(node->failure));
    return !node->failure;
}

void node_free(ClusterNode *node)
{
    g_clear_pointer(&node->admin, kafka_connection_unref);
    report_clear(&node->router);
    report_clear(&node->shards);
    g_clear_error(&node->failure);
    g_free(node->problem);
    g_free(node->name);
    g_free(node->url);
    g_free(node);
}

void node_status(ClusterNode *node, KafkaStatus *status)
{
    LOCK_GUARD(&node->lock);
    *status = (KafkaStatus){.problem = g_strdup(node->problem)};
    kafka_status_add(status, &node->router.status);
    kafka_status_add(status, &node->shards.status);
}
