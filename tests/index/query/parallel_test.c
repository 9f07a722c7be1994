/* Loops on several threads. A task that needs company waits for it, so no test depends on speed or
 * on how many cores there are. */
#include "index/query/parallel.h"

#include "base/threads.h"
#include "index/query/support/context_internal.h"
#include "tests/support/testing.h"

enum {
    WIDTH = 4,
    TASKS = 200,
    INNER_TASKS = 5,
    BYTES = 1000,
};

static QueryContext *wide_context(void)
{
    QueryContext *context = query_context_new();
    context->width = WIDTH;
    context->divides_finely = context->wants_helpers = true;
    return context;
}

typedef struct {
    atomic_uint runs[TASKS * INNER_TASKS];
    atomic_uint arrived;
    atomic_uint by_helpers;
    unsigned ended_tasks;
} Record;

static void wait_for_all_workers(Record *record)
{
    for (record->arrived++; record->arrived < WIDTH;)
        g_thread_yield();
}

static void note_task(Worker *worker, size_t task, void *data)
{
    Record *record = data;
    if (!worker->state)
        worker->state = g_new0(unsigned, 1);
    ++*(unsigned *)worker->state;
    record->runs[task]++;
    record->by_helpers += worker->is_helper;
}

static void note_task_in_company(Worker *worker, size_t task, void *record)
{
    if (task < WIDTH)
        wait_for_all_workers(record);
    note_task(worker, task, record);
}

static void add_up(Worker *worker, void *record)
{
    ((Record *)record)->ended_tasks += *(unsigned *)worker->state;
    g_free(worker->state);
}

static void every_task_runs_once_and_every_core_takes_part(G_GNUC_UNUSED void **state)
{
    g_autoptr(QueryContext) context = wide_context();
    Record record = {0};
    parallel_run(context, &(ParallelLoop){TASKS, note_task_in_company, add_up, &record});
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(record.runs[i], 1);
    assert_int_equal(record.ended_tasks, TASKS);
    assert_true(record.by_helpers >= WIDTH - 1);
}

static void count_run(G_GNUC_UNUSED Worker *worker, size_t task, void *runs)
{
    ((atomic_uint *)runs)[task]++;
}

static void run_inner_loop(Worker *worker, size_t task, void *data)
{
    Record *record = data;
    parallel_run(worker->context, &(ParallelLoop){INNER_TASKS, count_run,
                                                  .data = record->runs + task * INNER_TASKS});
}

static void a_task_may_have_a_loop_of_its_own(G_GNUC_UNUSED void **state)
{
    g_autoptr(QueryContext) context = wide_context();
    Record record = {0};
    parallel_run(context, &(ParallelLoop){TASKS, run_inner_loop, .data = &record});
    for (size_t i = 0; i < G_N_ELEMENTS(record.runs); i++)
        assert_int_equal(record.runs[i], 1);
}

typedef struct {
    Record record;
    Turnstile turnstile;
    GArray *order;
} Queueing;

static void pass_turnstile(G_GNUC_UNUSED Worker *worker, size_t task, void *data)
{
    Queueing *queueing = data;
    if (task < WIDTH)
        wait_for_all_workers(&queueing->record);
    turnstile_enter(&queueing->turnstile, task);
    g_array_append_val(queueing->order, task);
    turnstile_leave(&queueing->turnstile);
}

static void tasks_pass_a_turnstile_in_order(G_GNUC_UNUSED void **state)
{
    g_autoptr(QueryContext) context = wide_context();
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(size_t));
    Queueing queueing = {.turnstile = TURNSTILE_INITIALIZER, .order = order};
    parallel_run(context, &(ParallelLoop){TASKS, pass_turnstile, .data = &queueing});
    assert_int_equal(order->len, TASKS);
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(g_array_index(order, size_t, i), i);
}

static void fail_in_helpers(Worker *worker, G_GNUC_UNUSED size_t task, void *record)
{
    wait_for_all_workers(record);
    if (worker->is_helper)
        query_context_fail(worker->context, ERROR_DAMAGED, "a helper's failure");
}

static void a_helpers_failure_is_the_querys(G_GNUC_UNUSED void **state)
{
    g_autoptr(QueryContext) context = wide_context();
    g_autoptr(GError) error = NULL;
    Record unread = {0};
    parallel_run(context, &(ParallelLoop){WIDTH, fail_in_helpers, .data = &unread});
    assert_false(query_context_finish(context, &error));
    assert_string_equal(error->message, "a helper's failure");

    Record record = {0};
    parallel_run(context, &(ParallelLoop){TASKS, note_task_in_company, add_up, &record});
    assert_true(query_context_finish(context, NULL));
    assert_int_equal(record.ended_tasks, TASKS);
}

typedef struct {
    Record record;
    atomic_bool cancelled;
} Cancellation;

static void work_until_cancelled(Worker *worker, G_GNUC_UNUSED size_t task, void *data)
{
    Cancellation *cancellation = data;
    wait_for_all_workers(&cancellation->record);
    if (!worker->is_helper)
        cancellation->cancelled = true;
    while (query_context_check(worker->context))
        g_thread_yield();
}

static void cancelling_stops_every_thread(G_GNUC_UNUSED void **state)
{
    g_autoptr(QueryContext) context = wide_context();
    g_autoptr(GError) error = NULL;
    Cancellation cancellation = {0};
    query_context_set_deadline(context, 0, &cancellation.cancelled);
    parallel_run(context, &(ParallelLoop){TASKS, work_until_cancelled, .data = &cancellation});
    assert_false(query_context_finish(context, &error));
    assert_string_equal(error->message, "the query was cancelled");
    assert_int_equal(cancellation.record.arrived, WIDTH);
}

static bool grant_all(ResourceTracker *tracker, size_t bytes, G_GNUC_UNUSED GError **error)
{
    tracker->granted = bytes;
    return true;
}

static void take_memory(Worker *worker, size_t task, void *record)
{
    note_task_in_company(worker, task, record);
    resource_tracker_take(BYTES);
}

static void helpers_count_towards_the_querys_memory(G_GNUC_UNUSED void **state)
{
    ResourceTracker tracker = {.grant = grant_all, .lock = PTHREAD_MUTEX_INITIALIZER};
    g_autoptr(QueryContext) context = wide_context();
    resource_tracker_attach(&tracker);
    Record unread = {0};
    parallel_run(context, &(ParallelLoop){TASKS, take_memory, add_up, &unread});
    resource_tracker_attach(NULL);
    assert_int_equal(tracker.used, TASKS * BYTES);
    assert_true(tracker.has_had_helpers);
}

static void no_helper_takes_a_core_that_another_query_needs(G_GNUC_UNUSED void **state)
{
    atomic_uint queries = WIDTH;
    ResourceTracker tracker = {.computing_queries = &queries, .lock = PTHREAD_MUTEX_INITIALIZER};
    g_autoptr(QueryContext) context = wide_context();
    resource_tracker_attach(&tracker);
    Record unread = {0};
    parallel_run(context, &(ParallelLoop){TASKS, note_task, add_up, &unread});
    resource_tracker_attach(NULL);
    assert_false(tracker.has_had_helpers);
}

static void a_small_budget_allows_few_threads(G_GNUC_UNUSED void **state)
{
    ResourceTracker tracker = {.threads_max = resource_tracker_threads_for(20 << 20)};
    g_autoptr(QueryContext) context = query_context_new();
    resource_tracker_attach(&tracker);
    unsigned width = parallel_width(context);
    resource_tracker_attach(NULL);
    assert_int_equal(width, 1);
    assert_int_equal(resource_tracker_threads_for(256 << 20), 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_and_every_core_takes_part),
        cmocka_unit_test(a_task_may_have_a_loop_of_its_own),
        cmocka_unit_test(tasks_pass_a_turnstile_in_order),
        cmocka_unit_test(a_helpers_failure_is_the_querys),
        cmocka_unit_test(cancelling_stops_every_thread),
        cmocka_unit_test(helpers_count_towards_the_querys_memory),
        cmocka_unit_test(no_helper_takes_a_core_that_another_query_needs),
        cmocka_unit_test(a_small_budget_allows_few_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
