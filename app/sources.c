#include "app/sources.h"

#include "api/options/input.h"
#include "app/feeds.h"
#include "app/stop.h"
#include "app/topics.h"
#include "base/error.h"
#include "cluster/limits.h"

#include <stdatomic.h>

/* It lies outside state/, so that no backup holds one that is ahead of the stories. */
#define FEED_STATE_FILE "feed-state"

const Parameter cluster_parameters[] = {
    {PARAMETER("cluster", FLAG, NULL, "Be one of several nodes that share --data and the topics")},
    {PARAMETER("shards", INTEGER, "N",
               "With --cluster: its parts, fixed when it is first run (default: 8)"),
     .minimum = 1, .maximum = LIMIT_SHARDS},
    {PARAMETER("advertise", TEXT, "URL",
               "With --cluster: where other nodes reach --listen; by default its address")},
    {0},
};

/* How many sources must end before the process does: all with --until-end, and otherwise one. */
static atomic_int awaited_ends;

static void on_source_end(G_GNUC_UNUSED void *context)
{
    if (atomic_fetch_sub(&awaited_ends, 1) == 1)
        stop_request();
}

static bool check_without_topics(const Arguments *arguments, GError **error)
{
    static const char *const pointless[] = {"brokers", "until-end", "topic-option", "cluster"};
    for (size_t i = 0; i < G_N_ELEMENTS(pointless); i++) {
        bool serves_feeds = g_str_equal(pointless[i], "until-end") && feeds_are_named(arguments);
        if (arguments_given(arguments, pointless[i]) && !serves_feeds) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "--%s needs a topic to read: add --topic NAME", pointless[i]);
            return false;
        }
    }
    return true;
}

bool cluster_options_check(const Arguments *arguments, GError **error)
{
    const char *url = arguments_text(arguments, "advertise");
    if (!arguments_flag(arguments, "cluster"))
        return (!url && !arguments_given(arguments, "shards")) ||
               FAIL(error, ERROR_USAGE, "--%s is only for --cluster", url ? "advertise" : "shards");
    if (feeds_are_named(arguments))
        return FAIL(error, ERROR_USAGE,
                    "a cluster's nodes do not poll feeds; run 'tidings collect --to-kafka' once, "
                    "into a topic that they read");
    if (url && !g_regex_match_simple("^https?://[^/@?#\\s]+/?$", url, 0, 0))
        return FAIL(error, ERROR_USAGE, "--advertise: expected a URL such as http://node1:8420");
    return !arguments_flag(arguments, "until-end") ||
           FAIL(error, ERROR_USAGE,
                "a cluster has no --until-end; /readyz says when it has caught up");
}

static LiveSource *topics_source_new(const Arguments *arguments, const GArray *topics,
                                     GError **error)
{
    KafkaConsumerConfig config = {
        .settings = broker_settings_from(arguments),
        .group = arguments_text(arguments, "group"),
        .topics = &g_array_index(topics, KafkaTopic, 0),
        .topic_count = topics->len,
        .until_end = arguments_flag(arguments, "until-end"),
        .on_end = on_source_end,
    };
    if (!arguments_flag(arguments, "cluster"))
        return kafka_source_new(&config, error);
    g_auto(ClusterMetadata) wanted = {
        .shards = (unsigned)arguments_integer(arguments, "shards"),
        .corpus = topics_corpus(topics),
        .group = g_strdup(config.group),
    };
    return node_source_new(&config, arguments_text(arguments, "data"), &wanted, error);
}

static LiveSource *feeds_source_new(const Arguments *arguments, GError **error)
{
    g_autofree char *state_path =
        g_build_filename(arguments_text(arguments, "data"), FEED_STATE_FILE, NULL);
    PollerConfig config = poller_config_from(arguments);
    config.state_path = state_path;
    config.once = arguments_flag(arguments, "until-end");
    config.on_end = on_source_end;
    return feed_source_new(&config, error);
}

GPtrArray *sources_from(const Arguments *arguments, const GArray *topics, GError **error)
{
    g_autoptr(GPtrArray) sources = live_sources_new();
    if (topics->len > 0) {
        LiveSource *source = topics_source_new(arguments, topics, error);
        if (!source)
            return NULL;
        g_ptr_array_add(sources, source);
    } else if (!check_without_topics(arguments, error)) {
        return NULL;
    }
    if (feeds_are_named(arguments)) {
        LiveSource *source = feeds_source_new(arguments, error);
        if (!source)
            return NULL;
        g_ptr_array_add(sources, source);
    }
    awaited_ends = arguments_flag(arguments, "until-end") ? (int)sources->len : 1;
    return g_steal_pointer(&sources);
}

char *advertised_url(const Arguments *arguments, const char *server_url)
{
    const char *given = arguments_text(arguments, "advertise");
    if (given)
        return g_strndup(given, strlen(given) - g_str_has_suffix(given, "/"));
    /* A server that listens on every interface is reached by its machine's name. */
    GString *url = g_string_new(server_url);
    g_autofree char *named = g_strconcat("//", g_get_host_name(), ":", NULL);
    g_string_replace(url, "//0.0.0.0:", named, 1);
    g_string_replace(url, "//[::]:", named, 1);
    return g_string_free(url, FALSE);
}
