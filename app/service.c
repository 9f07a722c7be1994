#include "app/service.h"

#include "api/commands/feed.h"
#include "app/stop.h"
#include "app/topics.h"
#include "index/error.h"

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
    static const char *const pointless[] = {"brokers", "until-end", "topic-option"};
    for (size_t i = 0; i < G_N_ELEMENTS(pointless); i++) {
        if (arguments_given(arguments, pointless[i])) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "--%s needs a topic to read: add --topic NAME", pointless[i]);
            return false;
        }
    }
    return true;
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
    service->consumer = kafka_consumer_new(&config, error);
    return service->consumer != NULL;
}

static bool open_monitor(Service *service, const Arguments *arguments, GError **error)
{
    MonitorOptions options = {
        .ngrams = service->consumer ? topics_are_ngrams(service->topics)
                                    : g_strcmp0(arguments_text(arguments, "input"), "ngrams") == 0,
        .consumes = service->consumer != NULL,
        .on_failure = on_window_failure,
    };
    service->monitor = monitor_start(arguments, &options, error);
    if (!service->monitor)
        return false;
    Corpus corpus = options.ngrams ? CORPUS_NGRAMS : CORPUS_STORIES;
    if (service->consumer && !monitor_claim(service->monitor, corpus, error))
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
    g_clear_pointer(&service->topics, g_array_unref);
    g_free(service);
    return closed;
}

Service *service_start(const Arguments *arguments, GError **error)
{
    Service *service = g_new0(Service, 1);
    service->until_end = arguments_flag(arguments, "until-end");
    if (!server_check_arguments(arguments, error) || !prepare_consumer(service, arguments, error) ||
        !open_monitor(service, arguments, error)) {
        close_and_free(service, false, NULL);
        return NULL;
    }
    if (service->consumer) {
        kafka_consumer_start(service->consumer, monitor_window(service->monitor, NULL));
        monitor_attach(service->monitor, service->consumer);
    }
    return service;
}

bool service_stop(Service *service, WindowCounts *counts, GError **error)
{
    *counts = (WindowCounts){0};
    bool read = !service->consumer || kafka_consumer_stop(service->consumer, counts, error);
    bool closed = close_and_free(service, service->until_end && read, read ? error : NULL);
    return read && closed;
}
