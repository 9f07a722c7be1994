#include "index/query/parallel.h"

#include "base/threads.h"
#include "index/query/support/context_internal.h"

enum {
    /* Starting a helper and merging its results take a few percent of this. */
    ALONE_MICROSECONDS = 1000,
    /* Helpers start sooner if the pace so far says that this much is left. */
    FORESEEN_MICROSECONDS = 250,
    /* A shorter time says too little about the pace. */
    PACE_MICROSECONDS = 10,
};

/* A loop while it runs. Helpers use only `loop`, `tracker`, `width` and `next_task`. */
struct RunningLoop {
    const ParallelLoop *loop;
    RunningLoop *outer; /* the loop of the same context whose task started this one, or NULL */
    atomic_size_t next_task;
    ResourceTracker *tracker;
    unsigned width;
    GPtrArray *helpers; /* of Helper; NULL until there is one */
};

typedef struct {
    Worker worker;
    RunningLoop *running;
    pthread_t thread;
    bool has_thread;
    atomic_bool has_left; /* its thread has ended, or is about to */
} Helper;

/* The helpers of all queries, less the threads that only wait for others of their query. */
static atomic_int extra_threads;

unsigned parallel_width(QueryContext *context)
{
    if (context->width == 0)
        context->width = MIN(core_count(), resource_tracker_threads_max());
    return context->width;
}

size_t parallel_task_size(const QueryContext *context, size_t usual)
{
    return context->divides_finely ? 1 : usual;
}

/* Whether every query and that many extra threads can each have a core. */
static bool has_cores_for(const RunningLoop *running, int extra)
{
    return (int)resource_tracker_computing_queries() + extra <= (int)running->width;
}

static bool has_tasks_left(const RunningLoop *running)
{
    return running->next_task < running->loop->count;
}

/* Returns false if the task has failed, and then leaves no task for any worker. */
static bool run_task(RunningLoop *running, Worker *worker, size_t task)
{
    running->loop->run(worker, task, running->loop->data);
    if (worker->context->failure)
        running->next_task = running->loop->count;
    return !worker->context->failure;
}

static void *help(void *data)
{
    Helper *helper = data;
    RunningLoop *running = helper->running;
    resource_tracker_attach(running->tracker);
    for (size_t task; (task = running->next_task++) < running->loop->count;)
        if (!run_task(running, &helper->worker, task) || !has_cores_for(running, extra_threads))
            break;
    extra_threads--;
    helper->has_left = true;
    return NULL;
}

static void join(Helper *helper)
{
    if (helper->has_thread)
        pthread_join(helper->thread, NULL);
    helper->has_thread = false;
}

/* Returns a helper that has no thread, or NULL if the loop has one for every core. One that has
 * left is used again, as it has a state. */
static Helper *idle_helper(QueryContext *context, RunningLoop *running)
{
    if (!running->helpers) {
        running->helpers = g_ptr_array_new_with_free_func(g_free);
        running->tracker = resource_tracker_share();
    }
    for (guint i = 0; i < running->helpers->len; i++) {
        Helper *helper = running->helpers->pdata[i];
        if (helper->has_left) {
            join(helper);
            return helper;
        }
    }
    if (running->helpers->len + 1 >= running->width)
        return NULL;
    Helper *helper = g_new0(Helper, 1);
    helper->worker = (Worker){query_context_take_helper(context), true, NULL};
    helper->running = running;
    g_ptr_array_add(running->helpers, helper);
    return helper;
}

/* A new thread inherits the priority of the one that starts it, which a pool's thread would not. */
static bool start_helper(QueryContext *context, RunningLoop *running)
{
    int extra = extra_threads;
    if (!has_cores_for(running, extra + 1) ||
        !atomic_compare_exchange_strong(&extra_threads, &extra, extra + 1))
        return false;
    Helper *helper = idle_helper(context, running);
    if (helper) {
        helper->has_left = false;
        helper->has_thread = thread_try_start(&helper->thread, "query helper", help, helper, NULL);
        if (helper->has_thread)
            return true;
        helper->has_left = true;
    }
    extra_threads--;
    return false;
}

/* Outer loops come first, because their tasks are larger. */
static void recruit_for(QueryContext *context, RunningLoop *running)
{
    if (running->outer)
        recruit_for(context, running->outer);
    if (!running->helpers)
        running->width = parallel_width(context);
    for (size_t task = running->next_task; task < running->loop->count && has_tasks_left(running);
         task++)
        if (!start_helper(context, running))
            return;
}

/* Whether the outermost loop's other tasks will take long, at the pace of those that are done. */
static bool foresees_work(const RunningLoop *running, int64_t elapsed)
{
    while (running->outer)
        running = running->outer;
    size_t begun = MIN(running->next_task, running->loop->count);
    size_t done = MAX(begun, 2) - 1;
    return elapsed >= PACE_MICROSECONDS &&
           (size_t)elapsed * (running->loop->count - begun) >= FORESEEN_MICROSECONDS * done;
}

void parallel_recruit(QueryContext *context)
{
    if (context->width == 1 || context->failure)
        return;
    if (!context->wants_helpers) {
        int64_t now = g_get_monotonic_time();
        if (context->looping_since == 0)
            context->looping_since = now;
        int64_t elapsed = now - context->looping_since;
        context->wants_helpers =
            elapsed >= ALONE_MICROSECONDS || foresees_work(context->loop, elapsed);
    }
    if (context->wants_helpers)
        recruit_for(context, context->loop);
}

/* The wait may be for a slow client, so the core is meanwhile free for other queries' helpers. */
void turnstile_enter(Turnstile *turnstile, size_t task)
{
    LOCK_GUARD(&turnstile->lock);
    while (turnstile->next_task != task) {
        extra_threads--;
        pthread_cond_wait(&turnstile->advanced, &turnstile->lock);
        extra_threads++;
    }
}

bool turnstile_is_open(Turnstile *turnstile, size_t task)
{
    LOCK_GUARD(&turnstile->lock);
    return turnstile->next_task == task;
}

void turnstile_leave(Turnstile *turnstile)
{
    pthread_mutex_lock(&turnstile->lock);
    turnstile->next_task++;
    broadcast_and_unlock(&turnstile->advanced, &turnstile->lock);
}

static void end_worker(const ParallelLoop *loop, Worker *worker)
{
    if (worker->state && loop->end)
        loop->end(worker, loop->data);
}

static void wait_for_helpers(QueryContext *context, const RunningLoop *running)
{
    extra_threads--;
    for (guint i = 0; i < running->helpers->len; i++) {
        Helper *helper = running->helpers->pdata[i];
        join(helper);
        query_context_take_failure(context, helper->worker.context);
    }
    extra_threads++;
}

static void dismiss_helpers(QueryContext *context, const RunningLoop *running)
{
    for (guint i = 0; i < running->helpers->len; i++) {
        Helper *helper = running->helpers->pdata[i];
        end_worker(running->loop, &helper->worker);
        query_context_return_helper(context, helper->worker.context);
    }
    g_ptr_array_unref(running->helpers);
}

/* Without helpers this needs no locked instruction, which would show in a query of a microsecond.
 */
static size_t take_own_task(RunningLoop *running)
{
    if (running->helpers)
        return running->next_task++;
    size_t task = atomic_load_explicit(&running->next_task, memory_order_relaxed);
    atomic_store_explicit(&running->next_task, task + 1, memory_order_relaxed);
    return task;
}

void parallel_run(QueryContext *context, const ParallelLoop *loop)
{
    RunningLoop running = {.loop = loop, .outer = context->loop};
    Worker own = {.context = context};
    context->loop = &running;
    for (size_t task; !context->failure && (task = take_own_task(&running)) < loop->count;) {
        /* Waiting for a disk is not counted as work, so the clock is also read here, though ever
         * more seldom. */
        bool reads_clock = (task & (task - 1)) == 0;
        if ((context->wants_helpers || reads_clock) && has_tasks_left(&running))
            parallel_recruit(context);
        run_task(&running, &own, task);
    }
    context->loop = running.outer;
    if (running.helpers)
        wait_for_helpers(context, &running);
    end_worker(loop, &own);
    if (running.helpers)
        dismiss_helpers(context, &running);
}

bool parallel_run_calls(QueryContext *context, const ParallelLoop *loop, GError **error)
{
    parallel_run(context, loop);
    return query_context_finish(context, error);
}

void worker_fail(Worker *worker, GError *failure)
{
    query_context_fail(worker->context, (ErrorCode)failure->code, "%s", failure->message);
    g_error_free(failure);
}
