/* Runs the independent tasks of a query on all idle cores.
 *
 * The calling thread works through the tasks by itself. It starts helper threads when the query has
 * run for a millisecond, or sooner if its pace says that much work is left, so a short query pays
 * nothing. A helper has a query
 * context of its own, and shares the caller's deadline, tone model and resource tracker. It starts
 * only on a core that no other query needs, and leaves after a task if one does. A task may itself
 * call parallel_run, whose helpers then take the cores that fall idle. */
#pragma once

#include "index/query/context.h"

#include <pthread.h>
#include <stdbool.h>

/* One thread's part in a loop. It stays the same from task to task. */
typedef struct {
    QueryContext *context; /* a helper's segment arena is empty at first, and its tasks' to use */
    bool is_helper;
    void *state; /* the tasks' own; NULL at first */
} Worker;

typedef struct {
    size_t count;
    /* Runs a task, and leaves any failure in the worker's context. Tasks begin in the order of
     * their numbers, and the calling thread has the first. */
    void (*run)(Worker *worker, size_t task, void *data);
    /* Called on the calling thread, after all tasks, for each worker that has a state. It may be
     * NULL. */
    void (*end)(Worker *worker, void *data);
    void *data;
} ParallelLoop;

/* No task begins after one has failed, and the failure becomes that of `context`. */
void parallel_run(QueryContext *context, const ParallelLoop *loop);

/* Works as parallel_run does, for code outside index/query. Its tasks may call any public function
 * with the worker's context, and pass a failure that is to end the loop to worker_fail. */
bool parallel_run_calls(QueryContext *context, const ParallelLoop *loop, GError **error);

/* Takes `failure`. */
void worker_fail(Worker *worker, GError *failure);

/* Lets the tasks of one loop do a step one at a time, in the order of their numbers. Every task
 * that begins must pass through, even if it has failed, so that none waits for ever. */
typedef struct {
    pthread_mutex_t lock; /* Guards next_task. */
    pthread_cond_t advanced;
    size_t next_task;
} Turnstile;

#define TURNSTILE_INITIALIZER ((Turnstile){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})

void turnstile_enter(Turnstile *turnstile, size_t task);

/* Whether turnstile_enter would return at once. */
bool turnstile_is_open(Turnstile *turnstile, size_t task);
void turnstile_leave(Turnstile *turnstile);

/* How many items a task is to take: `usual`, unless a test has asked for the finest division. */
size_t parallel_task_size(const QueryContext *context, size_t usual);

/* The most threads that can work for the context at once. */
unsigned parallel_width(QueryContext *context);

/* Starts helpers for the loops that the context is in, if they are due and cores are idle. Only
 * query_context_check calls this. */
void parallel_recruit(QueryContext *context);
