/* Work for every shard, done side by side by whoever owns each. A shard request whose answer was
 * lost is done again, which is harmless: a story that arrives twice counts once. */
#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/state.h"
#include "index/store/chores.h"
#include "index/store/maintenance.h"
#include "index/store/side_file.h"

typedef struct {
    Cluster *cluster;
    unsigned number;
    ShardRequestKind kind;
    Slice request;
    Buffer reply; /* of a delivery in several parts, the replies end to end */
    GError *failure;
    pthread_t thread;
} Task;

static bool ask_owner(Task *task, const ShardOwner *owner, Slice request, GError **error)
{
    if (!owner->url)
        return FAIL(error, ERROR_FENCED, "no node has taken it yet");
    g_autoptr(Peer) peer = peer_new(task->number, task->cluster->places[task->number].directory);
    Slice reply;
    if (!peer_ask(peer, owner, task->kind, request, &reply, error))
        return false;
    buffer_append(&task->reply, reply.data, reply.length);
    return true;
}

static bool try_wherever(Task *task, Slice request, GError **error)
{
    Cluster *cluster = task->cluster;
    g_auto(ShardOwner) owner = {0};
    if (!shard_owner_read(cluster->places[task->number].directory, &owner, error))
        return false;
    Shard *shard = cluster_borrow(cluster, task->number, &owner);
    if (!shard)
        return ask_owner(task, &owner, request, error);
    bool done = shard_serve(shard, task->kind, request, &task->reply, error);
    cluster_return(cluster, shard);
    return done;
}

/* A command writes a stopped cluster by itself, until a node takes the shard away. */
static bool take_if_stopped(Task *task)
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

static bool persist(Task *task, Slice request)
{
    int64_t deadline = g_get_monotonic_time() + CLUSTER_WRITE_PATIENCE * G_TIME_SPAN_MILLISECOND;
    while (!try_wherever(task, request, &task->failure)) {
        if (task->failure->code == ERROR_FENCED && take_if_stopped(task))
            continue;
        if (!cluster_may_retry(task->failure) || g_get_monotonic_time() >= deadline ||
            atomic_load(&task->cluster->stopping))
            return false;
        g_clear_error(&task->failure);
        g_usleep(CLUSTER_RETRY_EVERY * G_TIME_SPAN_MILLISECOND);
    }
    return true;
}

static void *run_task(void *data)
{
    Task *task = data;
    Slice part = task->request;
    while (task->request.length) {
        if (task->kind == SHARD_REQUEST_DELIVER)
            part = record_batch_prefix(task->request, CLUSTER_DELIVERY_BYTES);
        if (!persist(task, part))
            break;
        slice_take(&task->request, part.length, &part);
    }
    return NULL;
}

static void task_clear(void *data)
{
    Task *task = data;
    buffer_clear(&task->reply);
    g_clear_error(&task->failure);
}

static GArray *tasks_new(Cluster *cluster, ShardRequestKind kind)
{
    GArray *tasks = g_array_new(false, false, sizeof(Task));
    g_array_set_clear_func(tasks, task_clear);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        Task task = {.cluster = cluster, .number = i, .kind = kind};
        g_array_append_val(tasks, task);
    }
    return tasks;
}

static bool run_all(GArray *tasks, GError **error)
{
    Task *all = &g_array_index(tasks, Task, 0);
    for (guint i = 0; i < tasks->len; i++)
        all[i].thread = thread_start("errand", run_task, &all[i]);
    for (guint i = 0; i < tasks->len; i++)
        pthread_join(all[i].thread, NULL);
    for (guint i = 0; i < tasks->len; i++) {
        const GError *failure = all[i].failure;
        if (failure)
            return FAIL(error, cluster_may_retry(failure) ? ERROR_UNAVAILABLE : failure->code,
                        "shard %u: %s", i, failure->message);
    }
    return true;
}

static void add_counts(WindowCounts *summary, const Buffer *reply)
{
    Slice rest = {reply->data, reply->length};
    for (WindowCounts counts; slice_take_copy(&rest, &counts, sizeof counts);)
        window_counts_add(summary, &counts);
}

static bool deliver(void *cluster, const ShardBatches *shard_batches, WindowCounts *summary,
                    GError **error)
{
    g_autoptr(GArray) tasks = tasks_new(cluster, SHARD_REQUEST_DELIVER);
    for (guint i = 0; i < tasks->len; i++)
        g_array_index(tasks, Task, i).request =
            (Slice){shard_batches->shards[i].data, shard_batches->shards[i].length};
    bool delivered = run_all(tasks, error);
    for (guint i = 0; i < tasks->len; i++)
        add_counts(summary, &g_array_index(tasks, Task, i).reply);
    return delivered;
}

ReplayCourier cluster_courier(Cluster *cluster)
{
    return (ReplayCourier){cluster->metadata.shards, deliver, cluster};
}

static char *chore_for_shard(const json_t *request, const char *target, unsigned number)
{
    json_auto_t *own = json_deep_copy(request);
    g_autofree char *path = target ? cluster_metadata_shard_path(target, number) : NULL;
    if (path)
        json_object_set_new(own, "target", json_string(path));
    return json_dumps(own, JSON_COMPACT);
}

json_t *cluster_do_chore(Cluster *cluster, const json_t *request, GError **error)
{
    const char *target = json_string_value(json_object_get(request, "target"));
    if (target && !backup_may_go_to(target, error))
        return NULL;
    g_autoptr(GArray) tasks = tasks_new(cluster, SHARD_REQUEST_CHORE);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < tasks->len; i++) {
        g_ptr_array_add(texts, chore_for_shard(request, target, i));
        g_array_index(tasks, Task, i).request = slice_of(texts->pdata[i]);
    }
    /* The metadata comes last, so that a backup that was cut short does not open. */
    if (!run_all(tasks, error) || (target && !side_files_copy(cluster->directory, target, error)))
        return NULL;
    json_t *sum = json_object();
    for (guint i = 0; i < tasks->len; i++) {
        const Buffer *reply = &g_array_index(tasks, Task, i).reply;
        json_auto_t *report = json_loadb(reply->data, reply->length, 0, NULL);
        chore_report_add(sum, report);
    }
    return sum;
}
