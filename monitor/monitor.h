/* What commands work on: a data directory, its window, its watches and their sinks, wired together.
 *
 * A running monitor (monitor_start) has all of its parts at once, and any thread may use it. One
 * that serves a single command (monitor_new) belongs to one thread, and opens a part only when
 * asked. */
#pragma once

#include "api/command/arguments.h"
#include "cluster/node.h"
#include "consumer/kafka/consumer.h"
#include "sink/redis/publisher.h"
#include "sink/render/rows.h"
#include "sink/webhook.h"
#include "window/window.h"

typedef struct Monitor Monitor;

#define MONITOR_MEMORY_PARAMETER                                                                   \
    {                                                                                              \
        PARAMETER("memory", SIZE, "SIZE", "Memory for what is not yet written, such as 512M"),     \
            .flags = PARAMETER_LOCAL, .minimum = 1 << 20                                           \
    }
#define MONITOR_LEXICON_PARAMETER                                                                  \
    {                                                                                              \
        PARAMETER("lexicon", PATH, "FILE", "Add words, or a language, to the tone model"),         \
            .flags = PARAMETER_LOCAL | PARAMETER_REPEATED                                          \
    }

/* --data, --threads, --memory, --lexicon, --redis and its kin: what any writer takes. */
extern const Parameter monitor_parameters[];

/* --redis and its kin alone. */
extern const Parameter monitor_redis_parameters[];

/* --watch and --where. */
extern const Parameter monitor_watch_parameters[];

/* --flush-every, --retain, --sensitivity, --webhook: what only a running monitor takes. */
extern const Parameter monitor_running_parameters[];

typedef struct {
    const char *directory; /* NULL for that of --data */
    const char *redis;     /* NULL for that of --redis */
    bool ngrams;           /* the feed is of n-grams, so claim the directory for them */
    bool consumes;         /* a consumer will be attached; until then it has not caught up */
    ClusterNode *node;     /* NULL, or this process as a node of the directory's cluster */
    void (*on_failure)(const GError *error, void *context); /* as in WindowConfig; may be NULL */
    void *context;
} MonitorOptions;

/* Checks the options of the three groups above, opens the window, adds each --watch, and starts the
 * watches and their sinks. `arguments` outlives the monitor. */
Monitor *monitor_start(const Arguments *arguments, const MonitorOptions *options, GError **error);

/* Lag and readiness come from `consumer`. Attach NULL before freeing it; its last status stays. */
void monitor_attach(Monitor *monitor, KafkaConsumer *consumer);

/* Touches nothing yet. `arguments` outlives the monitor. */
Monitor *monitor_new(const Arguments *arguments, GError **error);

/* Makes everything durable, brings Redis up to date, and frees the monitor, also if that fails.
 * Stop the server and the consumer first. A Redis that is away is a failure only if `need_redis`.
 */
bool monitor_close(Monitor *monitor, bool need_redis, GError **error);

const char *monitor_directory(const Monitor *monitor);
bool monitor_is_running(const Monitor *monitor);

/* Whether it was started with that option. */
bool monitor_has_option(const Monitor *monitor, const char *name);

/* Whether monitor_window has failed because another process is writing the directory. */
bool monitor_was_locked(const Monitor *monitor);

/* Fails with ERROR_NOT_FOUND if the directory does not exist. */
bool monitor_check_directory(const Monitor *monitor, GError **error);

/* A new reference to all stories now. */
Snapshot *monitor_snapshot(Monitor *monitor, GError **error);

/* What the directory holds; stories if it holds nothing yet. */
Corpus monitor_corpus(Monitor *monitor);

/* A new object, as store_reject_counts gives, after monitor_snapshot has succeeded. */
json_t *monitor_reject_counts(Monitor *monitor);

/* All borrowed. They cannot fail on a running monitor. A cluster has no window of its own, and the
 * first is NULL for any other directory. */
Cluster *monitor_cluster(const Monitor *monitor);
Window *monitor_window(Monitor *monitor, GError **error);
WatchEngine *monitor_engine(Monitor *monitor, GError **error);

/* Fails with ERROR_USAGE if the directory or its watches are for the other corpus. */
bool monitor_set_corpus(Monitor *monitor, Corpus corpus, GError **error);

/* As replay_into_window and intake_message, once monitor_set_corpus has succeeded. */
bool monitor_replay(Monitor *monitor, InputFormat *input_format, const ReplaySource *source,
                    const ReplayObserver *observer, WindowCounts *summary, GError **error);
bool monitor_ingest(Monitor *monitor, InputFormat *input_format, Slice message, const char *origin,
                    WindowCounts *summary, GError **error);

/* As store_do_chore; and as store_check or store_repair. */
json_t *monitor_do_chore(Monitor *monitor, const json_t *request, GError **error);
CheckReport *monitor_check(Monitor *monitor, bool repair, GError **error);

/* Adds each --watch of `arguments`, narrowed by its --where. */
bool monitor_add_watches(Monitor *monitor, const Arguments *arguments, GError **error);

/* Every --where as one new query; NULL if there is none. */
char *monitor_where_from(const Arguments *arguments);

/* Call it after changing stories or watches. A running monitor waits for its watches and for Redis,
 * and notes in `rows` if they could not follow. Otherwise monitor_close publishes. */
void monitor_publish(Monitor *monitor, Rows *rows);

/* Of a running monitor. */
typedef struct {
    double uptime_seconds;
    WindowStatistics window;
    StoreStatistics store;
    WatchStats watches;
    bool consumes;
    bool caught_up; /* queries see all that waited in Kafka at the start */
    KafkaStatus kafka;
    bool publishes;
    RedisStats redis;
    WebhookStats webhook;
    bool alerts_webhook;
    char *failure;       /* the window's fatal error, or NULL */
    char *missing_shard; /* why a cluster cannot answer, or NULL */
} MonitorStatus;

void monitor_status(Monitor *monitor, MonitorStatus *status);
void monitor_status_clear(MonitorStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MonitorStatus, monitor_status_clear)
