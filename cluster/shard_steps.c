#include "cluster/shard_steps.h"

#include "base/threads.h"

typedef struct {
    const ShardSteps *steps;
    unsigned shard;
    GError *failure;
    bool needs_thread;
    bool has_thread;
    pthread_t thread;
} Step;

static void *run_step(void *data)
{
    Step *step = data;
    step->steps->run(step->steps->data, step->shard, &step->failure);
    return NULL;
}

bool shard_steps_run(const ShardSteps *steps, GError **error)
{
    g_autofree Step *all = g_new0(Step, steps->shards);
    for (unsigned i = 0; i < steps->shards; i++) {
        Step *step = &all[i];
        *step = (Step){.steps = steps, .shard = i};
        step->needs_thread = !steps->needs_thread || steps->needs_thread(steps->data, i);
        step->has_thread = step->needs_thread && thread_try_start(&step->thread, "shard request",
                                                                  run_step, step, &step->failure);
    }
    for (unsigned i = 0; i < steps->shards; i++) {
        if (!all[i].needs_thread && !steps->run(steps->data, i, &all[i].failure))
            break;
    }
    bool succeeded = true;
    for (unsigned i = 0; i < steps->shards; i++) {
        if (all[i].has_thread)
            pthread_join(all[i].thread, NULL);
        if (!all[i].failure)
            continue;
        g_propagate_prefixed_error(succeeded ? error : NULL, all[i].failure, "shard %u: ", i);
        succeeded = false;
    }
    return succeeded;
}
