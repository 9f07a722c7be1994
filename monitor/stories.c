/* Reads, writes and maintains a monitor's stories, through its backend. */
#include "base/error.h"
#include "base/threads.h"
#include "index/store/lexicons.h"
#include "monitor/lexicons.h"
#include "monitor/state.h"

bool monitor_check_directory(const Monitor *monitor, GError **error)
{
    return backend_check_directory(monitor_directory(monitor), error);
}

bool monitor_is_shared(const Monitor *monitor)
{
    return monitor->backend->is_shared;
}

bool monitor_was_locked(const Monitor *monitor)
{
    return monitor->backend->was_locked;
}

Snapshot *monitor_snapshot(Monitor *monitor, GError **error)
{
    return monitor_snapshot_by(monitor, 0, error);
}

Snapshot *monitor_snapshot_by(Monitor *monitor, int64_t deadline, GError **error)
{
    return monitor->backend->methods->snapshot(monitor->backend, deadline ?: NO_DEADLINE, error);
}

Snapshot *monitor_sharded_snapshot(Monitor *monitor, int64_t deadline, GError **error)
{
    Backend *backend = monitor->backend;
    return backend->methods->sharded_snapshot(backend, deadline ?: NO_DEADLINE, error);
}

Corpus monitor_corpus(Monitor *monitor)
{
    Corpus corpus = monitor->backend->methods->corpus(monitor->backend);
    return corpus == CORPUS_UNDECIDED ? CORPUS_STORIES : corpus;
}

json_t *monitor_reject_counts(Monitor *monitor)
{
    return monitor->backend->methods->reject_counts(monitor->backend);
}

bool monitor_set_corpus(Monitor *monitor, Corpus corpus, GError **error)
{
    Backend *backend = monitor->backend;
    /* An empty directory would accept either corpus, but the watches are parsed for one of them. */
    if (monitor->engine && corpus != monitor->engine_corpus &&
        backend->methods->corpus(backend) == CORPUS_UNDECIDED)
        return FAIL(error, ERROR_USAGE,
                    "the running monitor expects stories; start it with --input ngrams");
    return monitor_check_prefix(monitor, error) &&
           backend->methods->set_corpus(backend, corpus, error) &&
           monitor_store_lexicons(monitor, error);
}

bool monitor_set_lexicons(Monitor *monitor, const GPtrArray *lexicons, GError **error)
{
    return monitor_check_prefix(monitor, error) &&
           lexicons_write(monitor_directory(monitor), lexicons, error);
}

bool monitor_store_lexicons(Monitor *monitor, GError **error)
{
    if (!monitor->lexicons)
        return true;
    g_autoptr(GPtrArray) lexicons = g_steal_pointer(&monitor->lexicons);
    return lexicons_write(monitor_directory(monitor), lexicons, error);
}

Writer *monitor_writer(Monitor *monitor)
{
    return monitor->backend->methods->writer(monitor->backend);
}

bool monitor_maintain(Monitor *monitor, const MaintenanceRequest *request,
                      MaintenanceReport *report, GError **error)
{
    return monitor_check_prefix(monitor, error) &&
           monitor->backend->methods->maintain(monitor->backend, request, report, error);
}

CheckReport *monitor_check(Monitor *monitor, bool repair, GError **error)
{
    if (repair && !monitor_check_prefix(monitor, error))
        return NULL;
    return monitor->backend->methods->check(monitor->backend, repair, error);
}

Cluster *monitor_cluster(const Monitor *monitor)
{
    return cluster_backend_cluster(monitor->backend);
}
