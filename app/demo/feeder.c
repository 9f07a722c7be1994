#include "app/demo/feeder.h"

#include "app/demo/generator.h"
#include "app/stop.h"
#include "base/error.h"
#include "base/threads.h"
#include "consumer/kafka/embedded.h"
#include "consumer/kafka/producer.h"
#include "index/limits.h"
#include "monitor/live_source.h"

#include <stdatomic.h>

#define POLL_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)

/* An upper bound on the bytes that Kafka adds to the key and value of a message. */
#define MESSAGE_OVERHEAD 128

struct Feeder {
    FeederConfig config;
    pthread_t thread;
    atomic_bool stopping;
    atomic_int phase;
    KafkaProducer *producer;
    uint64_t sent;     /* bytes produced, with MESSAGE_OVERHEAD for each message */
    uint64_t consumed; /* bytes read by the monitor, counted in the same way */
    GError *failure;
};

static bool check_not_stopping(Feeder *feeder, GError **error)
{
    if (!atomic_load(&feeder->stopping))
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "the demo is stopping");
    return false;
}

static bool has_room(const Feeder *feeder, size_t size)
{
    uint64_t unread = feeder->sent - feeder->consumed;
    return unread == 0 || unread + size <= KAFKA_EMBEDDED_BACKLOG;
}

static bool send_paced(void *context, Slice key, Slice value, GError **error)
{
    Feeder *feeder = context;
    size_t size = value.length + MESSAGE_OVERHEAD;
    while (!has_room(feeder, size) && !atomic_load(&feeder->stopping)) {
        if (!kafka_producer_flush(feeder->producer, error))
            return false;
        g_usleep(POLL_INTERVAL);
        g_auto(LiveSourceStatus) status = {0};
        live_sources_measure(feeder->config.sources, &status);
        feeder->consumed = status.kafka.bytes + status.kafka.messages * MESSAGE_OVERHEAD;
    }
    feeder->sent += size;
    return check_not_stopping(feeder, error) &&
           kafka_producer_send(feeder->producer, key, value, error);
}

static int64_t now(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static bool feed_generated(Feeder *feeder, GError **error)
{
    int64_t start = now();
    g_autoptr(Generator) generator = generator_new(start, g_random_int());
    for (;;) {
        int64_t time;
        Slice record = generator_next(generator, &time);
        if (time >= start)
            atomic_store(&feeder->phase, FEEDER_LIVE);
        while (time > start && time > now() && !atomic_load(&feeder->stopping))
            g_usleep(POLL_INTERVAL);
        if (!send_paced(feeder, (Slice){0}, record, error))
            return false;
    }
}

static bool on_progress(void *context, G_GNUC_UNUSED const ReplayProgress *progress)
{
    return check_not_stopping(context, NULL);
}

static void on_note(G_GNUC_UNUSED void *context, const char *text)
{
    g_message("%s", text);
}

static bool feed_files(Feeder *feeder, GError **error)
{
    ReplayTarget target = {.send = send_paced, .context = feeder, .speed = feeder->config.speed};
    ReplayInputs inputs = replay_files_inputs(feeder->config.files);
    ReplayObserver observer = {.progress = on_progress, .note = on_note, .context = feeder};
    WindowCounts summary;
    if (!replay_to_target(&target, feeder->config.input_format, &inputs, &observer, &summary,
                          error))
        return false;
    if (summary.added)
        return kafka_producer_flush(feeder->producer, error);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "the files hold no story that can be read");
    return false;
}

static void *feed(void *context)
{
    Feeder *feeder = context;
    g_autofree char *largest =
        g_strdup_printf("message.max.bytes=%d", LIMIT_RECORD_BYTES + 2 * MESSAGE_OVERHEAD);
    const char *properties[] = {largest, "compression.type=none", "enable.idempotence=false",
                                "max.in.flight=1", NULL};
    KafkaSettings settings = {.brokers = feeder->config.brokers, .properties = properties};
    g_autoptr(GError) failure = NULL;
    feeder->producer = kafka_producer_new(&settings, feeder->config.topic, &failure);
    bool fed = feeder->producer && (feeder->config.files ? feed_files(feeder, &failure)
                                                         : feed_generated(feeder, &failure));
    g_clear_pointer(&feeder->producer, kafka_producer_free);
    atomic_store(&feeder->phase, FEEDER_DONE);
    if (!fed && !atomic_load(&feeder->stopping)) {
        feeder->failure = g_steal_pointer(&failure);
        stop_request();
    }
    return NULL;
}

Feeder *feeder_start(const FeederConfig *config)
{
    Feeder *feeder = g_new0(Feeder, 1);
    feeder->config = *config;
    feeder->thread = thread_start("demo-feeder", feed, feeder);
    return feeder;
}

FeederPhase feeder_phase(Feeder *feeder)
{
    return (FeederPhase)atomic_load(&feeder->phase);
}

bool feeder_stop(Feeder *feeder, GError **error)
{
    atomic_store(&feeder->stopping, true);
    pthread_join(feeder->thread, NULL);
    bool succeeded = !feeder->failure;
    if (!succeeded)
        g_propagate_error(error, feeder->failure);
    g_free(feeder);
    return succeeded;
}
