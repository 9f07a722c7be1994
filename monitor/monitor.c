/* A monitor's lifecycle: its parts are opened in the order in which stories flow through them, and
 * closed in the reverse order. The live sources come last and go first. */
#include "index/store/lexicons.h"
#include "index/store/tone_cache.h"
#include "monitor/live_source.h"
#include "monitor/state.h"

static bool monitor_free(Monitor *monitor, GError **error)
{
    g_clear_pointer(&monitor->checks, status_checks_stop);
    g_clear_pointer(&monitor->tone_filler, tone_filler_stop);
    monitor_stop_sinks(monitor);
    monitor_stop_engine(monitor);
    bool closed = !monitor->backend || monitor->backend->methods->close(monitor->backend, error);
    tone_caches_save();
    g_clear_pointer(&monitor->lexicons, g_ptr_array_unref);
    g_free(monitor);
    return closed;
}

static bool load_lexicons(Monitor *monitor, GError **error)
{
    const char *const *paths = monitor->config.storage.lexicons;
    return !paths || !*paths || (monitor->lexicons = lexicons_load(paths, error));
}

static Monitor *monitor_create(const MonitorConfig *config, bool running, GError **error)
{
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){.config = *config, .started = running ? g_get_monotonic_time() : 0};
    if (load_lexicons(monitor, error) && monitor_prepare_sinks(monitor, error) &&
        (!running || monitor_check_prefix(monitor, error)))
        monitor->backend = backend_open(&monitor->config.storage,
                                        running ? &monitor->config.running : NULL, error);
    if (monitor->backend)
        return monitor;
    monitor_free(monitor, NULL);
    return NULL;
}

Monitor *monitor_new(const MonitorConfig *config, GError **error)
{
    return monitor_create(config, false, error);
}

static bool start_parts(Monitor *monitor, GError **error)
{
    const RunningConfig *running = &monitor->config.running;
    if (running->corpus != CORPUS_UNDECIDED && !monitor_set_corpus(monitor, running->corpus, error))
        return false;
    if (!monitor_store_lexicons(monitor, error))
        return false;
    if (running->watches && !monitor_add_watches(monitor, running->watches, error))
        return false;
    monitor->checks = status_checks_start(monitor->backend, running->sources);
    if (!monitor_engine(monitor, error))
        return false;
    if (monitor->engine_corpus == CORPUS_STORIES)
        monitor->tone_filler =
            tone_filler_start(monitor_directory(monitor), monitor->backend, monitor->engine);
    return monitor_start_sinks(monitor, error);
}

Monitor *monitor_start(const MonitorConfig *config, GError **error)
{
    Monitor *monitor = monitor_create(config, true, error);
    if (!monitor || start_parts(monitor, error))
        return monitor;
    monitor_free(monitor, NULL);
    return NULL;
}

bool monitor_has_sources(const Monitor *monitor)
{
    return monitor->config.running.sources && monitor->config.running.sources->len > 0;
}

void monitor_start_sources(Monitor *monitor, const char *url)
{
    const GPtrArray *sources = monitor->config.running.sources;
    for (guint i = 0; sources && i < sources->len; i++) {
        LiveSource *source = sources->pdata[i];
        source->methods->start(source, monitor->backend, url);
    }
}

bool monitor_stop_sources(Monitor *monitor, WindowCounts *counts, GError **error)
{
    const GPtrArray *sources = monitor->config.running.sources;
    *counts = (WindowCounts){0};
    bool stopped = true;
    for (guint i = 0; sources && i < sources->len; i++) {
        LiveSource *source = sources->pdata[i];
        stopped &= source->methods->stop(source, counts, stopped ? error : NULL);
    }
    return stopped;
}

bool monitor_close(Monitor *monitor, bool need_redis, GError **error)
{
    bool published = monitor_publish_final(monitor, need_redis, error);
    return monitor_free(monitor, published ? error : NULL) && published;
}

const MonitorConfig *monitor_config(const Monitor *monitor)
{
    return &monitor->config;
}

const char *monitor_directory(const Monitor *monitor)
{
    return monitor->config.storage.directory;
}

bool monitor_is_running(const Monitor *monitor)
{
    return monitor->started != 0;
}
