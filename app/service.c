#include "app/service.h"

#include "api/options/input.h"
#include "app/stop.h"
#include "app/topics.h"
#include "base/error.h"
#include "cluster/limits.h"

const Parameter cluster_parameters[] = {
    {PARAMETER("cluster", FLAG, NULL, "Be one of several nodes that share --data and the topics")},
    {PARAMETER("shards", INTEGER, "N",
               "With --cluster: its parts, fixed when it is first run (default: 8)"),
     .minimum = 1, .maximum = LIMIT_SHARDS},
    {PARAMETER("advertise", TEXT, "URL",
               "With --cluster: where other nodes reach --listen; by default its address")},
    {0},
};

static void on_consumer_end(G_GNUC_UNUSED void *context)
{
    stop_request();
}

/* Closing the monitor reports the error. */
static void on_window_failure(G_GNUC_UNUSED const GError *error, G_GNUC_UNUSED void *context)
{
    stop_request();
}

static bool check_without_topics(const Arguments *arguments, GError **error)
{
    static const char *const pointless[] = {"brokers", "until-end", "topic-option", "cluster"};
    for (size_t i = 0; i < G_N_ELEMENTS(pointless); i++) {
        if (arguments_given(arguments, pointless[i])) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "--%s needs a topic to read: add --topic NAME", pointless[i]);
            return false;
        }
    }
    return true;
}

static bool check_cluster_options(const Arguments *arguments, GError **error)
{
    const char *url = arguments_text(arguments, "advertise");
    if (!arguments_flag(arguments, "cluster"))
        return (!url && !arguments_given(arguments, "shards")) ||
               FAIL(error, ERROR_USAGE, "--%s is only for --cluster", url ? "advertise" : "shards");
    if (url && !g_regex_match_simple("^https?://[^/@?#\\s]+/?$", url, 0, 0))
        return FAIL(error, ERROR_USAGE, "--advertise: expected a URL such as http://node1:8420");
    return !arguments_flag(arguments, "until-end") ||
           FAIL(error, ERROR_USAGE,
                "a cluster has no --until-end; /readyz says when it has caught up");
}

static bool join_cluster(Service *service, const Arguments *arguments,
                         const KafkaConsumerConfig *config, GError **error)
{
    g_auto(ClusterMetadata) wanted = {
        .shards = (unsigned)arguments_integer(arguments, "shards"),
        .corpus = topics_corpus(service->topics),
        .group = g_strdup(config->group),
    };
    service->node = node_new(config, error);
    return service->node &&
           cluster_metadata_settle(arguments_text(arguments, "data"), &wanted, error);
}

/* A server that listens on every interface is reached by its machine's name. */
static char *advertised_url(const Service *service, const Arguments *arguments)
{
    const char *given = arguments_text(arguments, "advertise");
    if (given)
        return g_strndup(given, strlen(given) - g_str_has_suffix(given, "/"));
    GString *url = g_string_new(server_url(service->server));
    g_autofree char *named = g_strconcat("//", g_get_host_name(), ":", NULL);
    g_string_replace(url, "//0.0.0.0:", named, 1);
    g_string_replace(url, "//[::]:", named, 1);
    return g_string_free(url, FALSE);
}

static bool prepare_consumer(Service *service, const Arguments *arguments, GError **error)
{
    service->topics = topics_from(arguments, error);
    if (!service->topics)
        return false;
    if (!service->topics->len)
        return check_without_topics(arguments, error);
    KafkaConsumerConfig config = {
        .settings = broker_settings_from(arguments),
        .group = arguments_text(arguments, "group"),
        .topics = &g_array_index(service->topics, KafkaTopic, 0),
        .topic_count = service->topics->len,
        .until_end = service->until_end,
        .on_end = on_consumer_end,
    };
    if (arguments_flag(arguments, "cluster"))
        return join_cluster(service, arguments, &config, error);
    service->consumer = kafka_consumer_new(&config, error);
    return service->consumer != NULL;
}

static bool open_monitor(Service *service, const Arguments *arguments, GError **error)
{
    bool consumes = service->topics->len > 0;
    MonitorOptions options = {
        .ngrams = consumes ? topics_corpus(service->topics) == CORPUS_NGRAMS
                           : g_strcmp0(arguments_text(arguments, "input"), "ngrams") == 0,
        .consumes = consumes,
        .node = service->node,
        .on_failure = on_window_failure,
    };
    service->monitor = monitor_start(arguments, &options, error);
    if (!service->monitor)
        return false;
    Corpus corpus = options.ngrams ? CORPUS_NGRAMS : CORPUS_STORIES;
    if (service->consumer && !monitor_set_corpus(service->monitor, corpus, error))
        return false;
    service->server = server_start(service->monitor, arguments, error);
    return service->server != NULL;
}

/* The window decodes with the topics' feeds until it is closed. */
static bool close_and_free(Service *service, bool need_redis, GError **error)
{
    g_clear_pointer(&service->server, server_stop);
    if (service->monitor)
        monitor_attach(service->monitor, NULL);
    bool closed = !service->monitor || monitor_close(service->monitor, need_redis, error);
    g_clear_pointer(&service->consumer, kafka_consumer_free);
    g_clear_pointer(&service->node, node_free);
    g_clear_pointer(&service->topics, g_array_unref);
    g_free(service);
    return closed;
}

Service *service_start(const Arguments *arguments, GError **error)
{
    Service *service = g_new0(Service, 1);
    service->until_end = arguments_flag(arguments, "until-end");
    if (!server_check_arguments(arguments, error) || !check_cluster_options(arguments, error) ||
        !prepare_consumer(service, arguments, error) || !open_monitor(service, arguments, error)) {
        close_and_free(service, false, NULL);
        return NULL;
    }
    if (service->consumer) {
        kafka_consumer_start(service->consumer, monitor_window(service->monitor, NULL));
        monitor_attach(service->monitor, service->consumer);
    }
    if (service->node) {
        g_autofree char *url = advertised_url(service, arguments);
        node_start(service->node, monitor_cluster(service->monitor), url);
    }
    return service;
}

bool service_stop(Service *service, WindowCounts *counts, GError **error)
{
    *counts = (WindowCounts){0};
    bool read = service->node
                    ? node_stop(service->node, error)
                    : !service->consumer || kafka_consumer_stop(service->consumer, counts, error);
    bool closed = close_and_free(service, service->until_end && read, read ? error : NULL);
    return read && closed;
}
