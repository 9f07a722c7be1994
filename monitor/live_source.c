#include "monitor/live_source.h"

static void free_source(void *data)
{
    LiveSource *source = data;
    source->methods->free(source);
}

GPtrArray *live_sources_new(void)
{
    return g_ptr_array_new_with_free_func(free_source);
}

void live_sources_measure(const GPtrArray *sources, LiveSourceStatus *status)
{
    *status = (LiveSourceStatus){.read = {.caught_up = true}};
    for (guint i = 0; sources && i < sources->len; i++) {
        LiveSource *source = sources->pdata[i];
        SourceProgress read = source->methods->measure(source, status);
        status->read.lag += read.lag;
        status->read.caught_up &= read.caught_up;
    }
}

void live_source_status_clear(LiveSourceStatus *status)
{
    kafka_status_clear(&status->kafka);
    poll_status_clear(&status->feeds);
}
