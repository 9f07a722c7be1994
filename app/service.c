#include "app/service.h"

#include "api/options/monitor.h"
#include "api/options/watches.h"
#include "app/feeds.h"
#include "app/sources.h"
#include "app/stop.h"
#include "app/topics.h"
#include "base/error.h"

/* The error is reported when the monitor is closed. */
static void on_storage_failure(G_GNUC_UNUSED const GError *error, G_GNUC_UNUSED void *context)
{
    stop_request();
}

static bool prepare_sources(Service *service, const Arguments *arguments, GError **error)
{
    service->topics = topics_from(arguments, error);
    if (!service->topics)
        return false;
    if (feeds_are_named(arguments) && topics_corpus(service->topics) == CORPUS_NGRAMS)
        return FAIL(error, ERROR_USAGE, "feeds hold stories, which cannot lie beside n-grams");
    service->sources = sources_from(arguments, service->topics, error);
    return service->sources != NULL;
}

static Corpus expected_corpus(const Service *service, const Arguments *arguments)
{
    if (service->topics->len > 0)
        return topics_corpus(service->topics);
    return g_strcmp0(arguments_text(arguments, "input"), "ngrams") == 0 ? CORPUS_NGRAMS
                                                                        : CORPUS_STORIES;
}

static bool start_monitor(Service *service, const Arguments *arguments, GError **error)
{
    MonitorConfig config;
    if (!monitor_config_from(arguments, &config, error))
        return false;
    service->watches = watches_from(arguments, error);
    if (!service->watches)
        return false;
    for (guint i = 0; i < service->watches->len; i++)
        watch_mark_as_option(service->watches->pdata[i]);
    Corpus corpus = expected_corpus(service, arguments);
    config.running = (RunningConfig){
        /* Stories are the default, so a start that fails must not claim the directory for them. */
        .corpus = corpus == CORPUS_NGRAMS ? CORPUS_NGRAMS : CORPUS_UNDECIDED,
        .watches = service->watches,
        .sources = service->sources,
        .is_node = arguments_flag(arguments, "cluster"),
        .on_failure = on_storage_failure,
    };
    service->monitor = monitor_start(&config, error);
    return service->monitor &&
           (service->sources->len == 0 || monitor_set_corpus(service->monitor, corpus, error));
}

/* The monitor uses the sources, and decodes with the topics' input formats, until it is closed. */
static bool close_and_free(Service *service, bool need_redis, GError **error)
{
    g_clear_pointer(&service->server, server_stop);
    bool closed = !service->monitor || monitor_close(service->monitor, need_redis, error);
    g_clear_pointer(&service->sources, g_ptr_array_unref);
    g_clear_pointer(&service->watches, g_ptr_array_unref);
    g_clear_pointer(&service->topics, g_array_unref);
    g_free(service);
    return closed;
}

Service *service_start(const Arguments *arguments, GError **error)
{
    Service *service = g_new0(Service, 1);
    service->until_end = arguments_flag(arguments, "until-end");
    if (server_check_arguments(arguments, error) && cluster_options_check(arguments, error) &&
        prepare_sources(service, arguments, error) && start_monitor(service, arguments, error))
        service->server = server_start(service->monitor, arguments, error);
    if (!service->server) {
        close_and_free(service, false, NULL);
        return NULL;
    }
    g_autofree char *url = advertised_url(arguments, server_url(service->server));
    monitor_start_sources(service->monitor, url);
    return service;
}

bool service_stop(Service *service, WindowCounts *counts, GError **error)
{
    bool read = monitor_stop_sources(service->monitor, counts, error);
    bool closed = close_and_free(service, service->until_end && read, read ? error : NULL);
    return read && closed;
}
