/* The inside of a Monitor: monitor.c wires its parts, and monitor_stories.c reaches its stories. */
#pragma once

#include "monitor/monitor.h"
#include "index/store/reader.h"

#include <pthread.h>

struct Monitor {
    const Arguments *arguments;
    MonitorOptions options;
    char *directory;
    char *redis_url;
    Sensitivity sensitivity;
    gint64 started; /* monotonic; 0 unless it is running */
    bool locked;
    bool unpublished;

    /* The stories are in at most one of these three. */
    StoreView *view; /* what is on disk, while there is no window */
    Window *window;
    Cluster *cluster;

    ToneModel *tone;
    WatchEngine *engine;
    Corpus engine_corpus;
    RedisPublisher *publisher;
    Webhook *webhook;

    pthread_mutex_t lock; /* guards the rest */
    KafkaConsumer *consumer;
    KafkaStatus last_status;
    bool read_to_end;
    WindowTicket backlog; /* covers all that had been read by then */
};

/* Opens the cluster, if the directory is one's. */
bool monitor_find_cluster(Monitor *monitor, GError **error);
