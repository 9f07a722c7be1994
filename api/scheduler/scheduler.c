#include "api/scheduler/scheduler.h"

#include "api/limits.h"
#include "api/scheduler/memory_limit.h"
#include "api/scheduler/query_queue.h"
#include "base/error.h"
#include "base/threads.h"
#include "index/query/resource_tracker.h"

#include <malloc.h>

/* How often a waiting query looks at whether it has been cancelled. */
#define POLL_INTERVAL (G_TIME_SPAN_SECOND / 10)
#define BUSY "the monitor is busy with other queries"

enum {
    MEBIBYTE = 1 << 20,
    DEFAULT_BUDGET_DIVISOR = 4,
    /* What every query is taken to use for its stack, its output and reading a story. */
    BASE_BYTES = 256 << 10,
    /* After a query of this size, malloc is asked to return its free pages to the system. */
    TRIM_BYTES = 8 * MEBIBYTE,
};

struct Scheduler {
    size_t budget;
    atomic_uint computing; /* the queries that wait neither for memory nor for their client */
    pthread_mutex_t lock;  /* Guards the queue, its tickets and the counters. */
    QueryQueue queue;
    uint64_t restarts;
    uint64_t refused_as_busy;
    uint64_t refused_as_too_large;
};

/* A query from its arrival to its end. The tracker's lock guards resumed, peak and the flags, and
 * is taken before the scheduler's. */
typedef struct {
    ResourceTracker tracker; /* comes first, so that its callbacks can find the rest */
    QueryTicket ticket;
    pthread_cond_t woken;
    Scheduler *scheduler;
    const Call *call;
    Output output;
    gint64 resumed;     /* when it last went on computing */
    size_t peak;        /* the most memory that it has held */
    bool must_restart;  /* the tracker's refusal is an eviction */
    bool must_go_alone; /* it is to start again without helpers, which take memory of their own */
    bool is_writing;
} ScheduledQuery;

Scheduler *scheduler_new(size_t budget)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    if (budget == 0)
        budget = MAX(memory_limit("/") / DEFAULT_BUDGET_DIVISOR, LIMIT_QUERY_MEMORY_MIN);
    *scheduler = (Scheduler){.budget = budget, .lock = PTHREAD_MUTEX_INITIALIZER};
    query_queue_init(&scheduler->queue, budget, g_get_num_processors());
    return scheduler;
}

size_t scheduler_budget(const Scheduler *scheduler)
{
    return scheduler->budget;
}

void scheduler_free(Scheduler *scheduler)
{
    g_free(scheduler);
}

bool scheduler_is_query(const Arguments *arguments)
{
    return arguments_command(arguments)->access == ACCESS_READ &&
           arguments_parameter(arguments, "timeout");
}

/* The caller holds the lock, and has just changed the queue. */
static void wake_those_served(Scheduler *scheduler)
{
    for (const GList *link = scheduler->queue.tickets.head; link; link = link->next) {
        ScheduledQuery *query =
            G_STRUCT_MEMBER_P(link->data, -G_STRUCT_OFFSET(ScheduledQuery, ticket));
        if (!query_ticket_is_waiting(&query->ticket))
            pthread_cond_signal(&query->woken);
    }
}

/* Waits until the ticket has what it asked for. The caller holds the lock. */
static bool wait_until_served(ScheduledQuery *query, GError **error)
{
    Scheduler *scheduler = query->scheduler;
    const Call *call = query->call;
    wake_those_served(scheduler);
    while (query_ticket_is_waiting(&query->ticket)) {
        gint64 now = g_get_monotonic_time();
        if (call->cancelled && atomic_load(call->cancelled))
            return FAIL(error, ERROR_UNAVAILABLE, "the query was cancelled");
        if (call->deadline && now >= call->deadline) {
            scheduler->refused_as_busy++;
            return FAIL(error, ERROR_UNAVAILABLE, "the query ran out of time: " BUSY "; try again");
        }
        condition_wait_until(&query->woken, &scheduler->lock, now + POLL_INTERVAL);
    }
    query->tracker.granted = query->ticket.held.bytes;
    query->peak = MAX(query->peak, query->tracker.granted);
    if (!query->ticket.evicted)
        return true;
    query->must_restart = !query->ticket.has_output;
    scheduler->refused_as_busy += query->ticket.has_output;
    return FAIL(error, ERROR_UNAVAILABLE, BUSY ", which hold the memory; try again");
}

/* Waits as wait_until_served does, and leaves that time out of the query's run time. */
static bool pause_until_served(ScheduledQuery *query, GError **error)
{
    gint64 paused = g_get_monotonic_time();
    bool served = wait_until_served(query, error);
    query->resumed += g_get_monotonic_time() - paused;
    return served;
}

static bool grant(ResourceTracker *tracker, size_t bytes, GError **error)
{
    ScheduledQuery *query = (ScheduledQuery *)tracker;
    Scheduler *scheduler = query->scheduler;
    LOCK_GUARD(&scheduler->lock);
    if (!query_queue_want_memory(&scheduler->queue, &query->ticket, bytes)) {
        query->must_go_alone = tracker->has_had_helpers && !query->ticket.has_output;
        scheduler->refused_as_too_large += !query->must_go_alone;
        return FAIL(error, ERROR_USAGE,
                    "this query needs more than the %zu MiB that one query may use; narrow its "
                    "range, its words or --limit, or give the monitor a --query-memory above %zuM",
                    scheduler->queue.capacity[POOL_MAIN] / MEBIBYTE, scheduler->budget / MEBIBYTE);
    }
    if (query_ticket_is_waiting(&query->ticket))
        query_queue_end_turn(&scheduler->queue, &query->ticket);
    scheduler->computing -= !query->is_writing;
    bool served = pause_until_served(query, error);
    scheduler->computing += !query->is_writing;
    return served;
}

static bool yield(ResourceTracker *tracker, GError **error)
{
    ScheduledQuery *query = (ScheduledQuery *)tracker;
    gint64 now = g_get_monotonic_time();
    if (query->is_writing ||
        (now - query->resumed < QUERY_SLICE_MICROSECONDS && !query->ticket.evicted))
        return true;
    LOCK_GUARD(&query->scheduler->lock);
    query->ticket.run_time += now - query->resumed;
    query->resumed = now;
    query_queue_want_turn(&query->scheduler->queue, &query->ticket, now);
    return pause_until_served(query, error);
}

/* The client sets the pace of the output, so a query holds no turn while it writes. Returns false
 * if the query has been refused. */
static bool begin_output(ScheduledQuery *query)
{
    Scheduler *scheduler = query->scheduler;
    LOCK_GUARD(&query->tracker.lock);
    if (query->tracker.refusal)
        return false;
    LOCK_GUARD(&scheduler->lock);
    query_queue_note_output(&scheduler->queue, &query->ticket, query->tracker.used);
    query->tracker.granted = query->ticket.held.bytes;
    query->is_writing = true;
    scheduler->computing--;
    wake_those_served(scheduler);
    return true;
}

static bool write_output(void *context, OutputChannel channel, Slice bytes)
{
    ScheduledQuery *query = context;
    if (!begin_output(query))
        return false;
    bool written = query->output.write(query->output.context, channel, bytes);
    LOCK_GUARD(&query->tracker.lock);
    query->is_writing = false;
    query->scheduler->computing++;
    query->resumed = g_get_monotonic_time();
    return written;
}

static bool attempt(ScheduledQuery *query, Call *call, RowStyle style, GError **error)
{
    ResourceTracker *tracker = &query->tracker;
    g_clear_pointer(&call->rows, rows_free);
    call->rows = rows_new(style, (Output){write_output, query});
    query->resumed = g_get_monotonic_time();
    query->must_restart = false;
    tracker->used = 0;
    tracker->has_had_helpers = false;
    query->scheduler->computing++;
    resource_tracker_attach(tracker);
    bool done = resource_tracker_take(BASE_BYTES) && call_run(call, error);
    resource_tracker_attach(NULL);
    query->scheduler->computing--;
    if (query->peak >= TRIM_BYTES)
        malloc_trim(0);
    if (!tracker->refusal)
        return done;
    /* A refusal may have shown itself to the handler only as output that could not be written. */
    g_clear_error(error);
    g_propagate_error(error, g_steal_pointer(&tracker->refusal));
    return false;
}

/* Returns whether the query is to start again. An evicted one waits for that, and holds no memory
 * meanwhile. */
static bool wait_for_restart(ScheduledQuery *query, GError **error)
{
    Scheduler *scheduler = query->scheduler;
    LOCK_GUARD(&scheduler->lock);
    if (query->must_go_alone) {
        query->must_go_alone = false;
        query->tracker.threads_max = 1;
        scheduler->restarts++;
        g_clear_error(error);
        return true;
    }
    while (query->must_restart) {
        query->must_restart = false;
        g_clear_error(error);
        scheduler->restarts++;
        query_queue_restart(&scheduler->queue, &query->ticket);
        if (wait_until_served(query, error))
            return true;
    }
    return false;
}

bool scheduler_run(Scheduler *scheduler, Call *call, RowStyle style, Output output, GError **error)
{
    if (!scheduler_is_query(call->arguments)) {
        call->rows = rows_new(style, output);
        return call_run(call, error);
    }
    unsigned threads = resource_tracker_threads_for(scheduler->budget);
    ScheduledQuery query = {.tracker = {.grant = grant,
                                        .yield = yield,
                                        .computing_queries = &scheduler->computing,
                                        .threads_max = threads,
                                        .lock = PTHREAD_MUTEX_INITIALIZER},
                            .woken = PTHREAD_COND_INITIALIZER,
                            .scheduler = scheduler,
                            .call = call,
                            .output = output};
    pthread_mutex_lock(&scheduler->lock);
    query_queue_add(&scheduler->queue, &query.ticket);
    pthread_mutex_unlock(&scheduler->lock);
    bool done = attempt(&query, call, style, error);
    while (!done && wait_for_restart(&query, error))
        done = attempt(&query, call, style, error);
    LOCK_GUARD(&scheduler->lock);
    query_queue_remove(&scheduler->queue, &query.ticket);
    wake_those_served(scheduler);
    return done;
}

void scheduler_write_metrics(Scheduler *scheduler, Metrics *metrics)
{
    LOCK_GUARD(&scheduler->lock);
    const QueryQueue *queue = &scheduler->queue;
    unsigned waiting = 0;
    for (const GList *link = queue->tickets.head; link; link = link->next)
        waiting += query_ticket_is_waiting(link->data);
    metrics_single(metrics, "query_memory_limit_bytes", METRIC_GAUGE,
                   "The memory that all queries may use together.", (double)scheduler->budget);
    metrics_single(metrics, "query_memory_bytes", METRIC_GAUGE, "The part that queries hold.",
                   (double)(queue->used[POOL_SMALL] + queue->used[POOL_MAIN]));
    metrics_single(metrics, "queries_running", METRIC_GAUGE,
                   "Queries that are computing or replying.", queue->tickets.length - waiting);
    metrics_single(metrics, "queries_waiting", METRIC_GAUGE,
                   "Queries that wait for memory or for a processor.", waiting);
    metrics_single(metrics, "query_restarts_total", METRIC_COUNTER,
                   "Times that a query gave up its memory, to start again later.",
                   (double)scheduler->restarts);
    metrics_family(metrics, "queries_refused_total", METRIC_COUNTER,
                   "Queries that could not wait any longer, or that cannot fit in the budget.");
    metrics_sample(metrics, (double)scheduler->refused_as_busy, "reason", "busy", NULL);
    metrics_sample(metrics, (double)scheduler->refused_as_too_large, "reason", "too_large", NULL);
}
