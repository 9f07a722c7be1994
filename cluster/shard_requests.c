/* A request whose reply was lost is sent again. That is harmless, since a story that arrives twice
 * counts once. */
#include "cluster/shard_requests.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/shard_steps.h"
#include "cluster/state.h"
#include "cluster/wire.h"
#include "index/store/permissions.h"
#include "index/store/side_file.h"
#include "index/store/volume.h"

/* One shard's part of the work, which has a thread of its own. */
typedef struct {
    Cluster *cluster;
    unsigned number;
    ShardRequestKind kind;
    Buffer request;
    Slice entries;         /* of a delivery, that are still to be sent */
    const char *histories; /* of a delivery, as JSON text; NULL if it has none */
    Buffer reply;          /* of a delivery in several requests, the replies end to end */
    GError *failure;
} ShardTask;

static bool ask_peer(ShardTask *task, const ShardOwner *owner, Slice request, GError **error)
{
    if (!owner->url)
        return FAIL(error, ERROR_FENCED, "no node has taken it yet");
    return cluster_ask(task->cluster, task->number, owner, task->kind, request, PEER_UNLIMITED,
                       &task->reply, error);
}

static bool send_to_owner(ShardTask *task, Slice request, GError **error)
{
    Cluster *cluster = task->cluster;
    g_auto(ShardOwner) owner = {0};
    if (!shard_owner_read(cluster->slots[task->number].directory, &owner, error))
        return false;
    Shard *shard = cluster_borrow(cluster, task->number, &owner);
    if (!shard)
        return ask_peer(task, &owner, request, error);
    bool done = shard_serve(shard, task->kind, request, &task->reply, error);
    cluster_return(cluster, shard);
    return done;
}

/* A command writes a stopped cluster by itself, until a node takes the shard away. */
static bool take_if_stopped(ShardTask *task)
{
    Cluster *cluster = task->cluster;
    if (!cluster->windows.one_shot)
        return false;
    Shard *lost = cluster_give_up(cluster, task->number);
    g_clear_pointer(&lost, shard_abandon);
    if (!cluster_is_stopped(cluster))
        return false;
    g_clear_error(&task->failure);
    return cluster_take(cluster, task->number, NULL, &task->failure);
}

static bool send_with_retries(ShardTask *task)
{
    Slice request = {task->request.data, task->request.length};
    int64_t deadline = g_get_monotonic_time() + CLUSTER_WRITE_TIMEOUT * G_TIME_SPAN_MILLISECOND;
    while (!send_to_owner(task, request, &task->failure)) {
        if (task->failure->code == ERROR_FENCED && take_if_stopped(task))
            continue;
        if (!cluster_may_retry(task->failure) || g_get_monotonic_time() >= deadline ||
            atomic_load(&task->cluster->stopping))
            return false;
        g_clear_error(&task->failure);
        g_usleep(CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND);
    }
    return true;
}

static void send_delivery(ShardTask *task)
{
    do {
        task->request.length = 0;
        wire_write_delivery(&task->entries, task->histories, &task->request);
    } while (send_with_retries(task) && task->entries.length);
}

static void task_clear(void *data)
{
    ShardTask *task = data;
    buffer_clear(&task->request);
    buffer_clear(&task->reply);
    g_clear_error(&task->failure);
}

static GArray *tasks_new(Cluster *cluster, ShardRequestKind kind)
{
    GArray *tasks = g_array_new(false, false, sizeof(ShardTask));
    g_array_set_clear_func(tasks, task_clear);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        ShardTask task = {.cluster = cluster, .number = i, .kind = kind};
        g_array_append_val(tasks, task);
    }
    return tasks;
}

static bool has_work(void *tasks, unsigned number)
{
    const ShardTask *task = &g_array_index((GArray *)tasks, ShardTask, number);
    return task->kind != SHARD_REQUEST_DELIVER || task->entries.length || task->histories;
}

static bool run_task(void *tasks, unsigned number, GError **error)
{
    ShardTask *task = &g_array_index((GArray *)tasks, ShardTask, number);
    if (task->kind != SHARD_REQUEST_DELIVER)
        send_with_retries(task);
    else if (has_work(tasks, number))
        send_delivery(task);
    const GError *failure = task->failure;
    return !failure || FAIL(error, cluster_may_retry(failure) ? ERROR_UNAVAILABLE : failure->code,
                            "%s", failure->message);
}

static bool run_all(GArray *tasks, GError **error)
{
    return shard_steps_run(&(ShardSteps){tasks->len, run_task, has_work, tasks}, error);
}

static Slice reply_of(const GArray *tasks, guint number)
{
    const Buffer *reply = &g_array_index(tasks, ShardTask, number).reply;
    return (Slice){reply->data, reply->length};
}

static void fail_malformed(guint number, GError **error)
{
    g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "shard %u: its reply is malformed", number);
}

bool shards_deliver(Cluster *cluster, const ShardBatches *records, const json_t *histories,
                    WindowCounts *counts, GError **error)
{
    g_autofree char *text =
        json_object_size(histories) ? json_dumps(histories, JSON_COMPACT) : NULL;
    g_autoptr(GArray) tasks = tasks_new(cluster, SHARD_REQUEST_DELIVER);
    for (guint i = 0; i < tasks->len; i++) {
        ShardTask *task = &g_array_index(tasks, ShardTask, i);
        task->entries = (Slice){records->shards[i].data, records->shards[i].length};
        task->histories = text;
    }
    bool delivered = run_all(tasks, error);
    for (guint i = 0; i < tasks->len; i++) {
        Slice rest = reply_of(tasks, i);
        for (WindowCounts part; slice_take_copy(&rest, &part, sizeof part);)
            window_counts_add(counts, &part);
    }
    return delivered;
}

json_t *shards_read_positions(Cluster *cluster, GError **error)
{
    g_autoptr(GArray) tasks = tasks_new(cluster, SHARD_REQUEST_POSITIONS);
    if (!run_all(tasks, error))
        return NULL;
    json_auto_t *shards = json_array();
    for (guint i = 0; i < tasks->len; i++) {
        Slice reply = reply_of(tasks, i);
        if (json_array_append_new(shards, json_loadb(reply.data, reply.length, 0, NULL)) != 0) {
            fail_malformed(i, error);
            return NULL;
        }
    }
    return json_incref(shards);
}

static void add_report(MaintenanceKind kind, MaintenanceReport *sum, const MaintenanceReport *part)
{
    switch (kind) {
    case MAINTENANCE_COMPACT:
        sum->compact.segments_before += part->compact.segments_before;
        sum->compact.segments_after += part->compact.segments_after;
        sum->compact.bytes_before += part->compact.bytes_before;
        sum->compact.bytes_after += part->compact.bytes_after;
        break;
    case MAINTENANCE_PRUNE:
        /* All report the same `before`. Their months overlap, so cluster_maintain counts those. */
        sum->prune.segments += part->prune.segments;
        sum->prune.stories += part->prune.stories;
        sum->prune.bytes += part->prune.bytes;
        break;
    case MAINTENANCE_BACKUP:
        sum->backup.segments += part->backup.segments;
        sum->backup.stories += part->backup.stories;
        sum->backup.bytes += part->backup.bytes;
        break;
    case MAINTENANCE_REMOVE:
        sum->removal.stories += part->removal.stories;
        sum->removal.withdrawals += part->removal.withdrawals;
        break;
    }
}

static bool sum_reports(const GArray *tasks, MaintenanceKind kind, MaintenanceReport *sum,
                        GError **error)
{
    for (guint i = 0; i < tasks->len; i++) {
        Slice reply = reply_of(tasks, i);
        MaintenanceReport part;
        if (!slice_take_copy(&reply, &part, sizeof part)) {
            fail_malformed(i, error);
            return false;
        }
        if (i == 0)
            *sum = part;
        else
            add_report(kind, sum, &part);
    }
    return true;
}

static bool maintain_shards(Cluster *cluster, const MaintenanceRequest *request,
                            MaintenanceReport *report, GError **error)
{
    bool is_backup = request->kind == MAINTENANCE_BACKUP;
    if (is_backup && !backup_may_go_to(request->target, error))
        return false;
    g_autoptr(GArray) tasks = tasks_new(cluster, SHARD_REQUEST_MAINTAIN);
    for (guint i = 0; i < tasks->len; i++) {
        g_autofree char *target =
            is_backup ? cluster_metadata_shard_path(request->target, i) : NULL;
        MaintenanceRequest own = *request;
        own.target = target;
        wire_write_maintenance(&own, &g_array_index(tasks, ShardTask, i).request);
    }
    if (!run_all(tasks, error) || !sum_reports(tasks, request->kind, report, error))
        return false;
    if (!is_backup)
        return true;
    /* The metadata comes last, so that a backup that was cut short does not open. */
    permissions_close_to_others(request->target);
    return side_files_copy(cluster->directory, request->target, error);
}

/* A new array of Volume. It waits for the shards as a write does, and not as a query. */
static GArray *list_months(Cluster *cluster, GError **error)
{
    json_auto_t *positions = shards_read_positions(cluster, error);
    g_autoptr(Snapshot) snapshot =
        positions ? cluster_await_snapshot(cluster, true, NO_DEADLINE, error) : NULL;
    return snapshot ? volume_by_month(snapshot) : NULL;
}

bool cluster_maintain(Cluster *cluster, const MaintenanceRequest *request,
                      MaintenanceReport *report, GError **error)
{
    if (request->kind != MAINTENANCE_PRUNE)
        return maintain_shards(cluster, request, report, error);
    g_autoptr(GArray) months = list_months(cluster, error);
    if (!months || !maintain_shards(cluster, request, report, error))
        return false;
    report->prune.months = 0;
    for (guint i = 0; i < months->len; i++)
        report->prune.months += g_array_index(months, Volume, i).start < report->prune.before;
    return true;
}
