/* A Kafka consumer as a live source. */
#include "monitor/live_source.h"

typedef struct {
    LiveSource base;
    KafkaConsumer *consumer;
} KafkaSource;

static KafkaConsumer *consumer_of(LiveSource *source)
{
    return ((KafkaSource *)source)->consumer;
}

static void source_start(LiveSource *source, Backend *backend, G_GNUC_UNUSED const char *url)
{
    kafka_consumer_start(consumer_of(source), local_backend_window(backend));
}

static SourceProgress source_measure(LiveSource *source, LiveSourceStatus *status)
{
    kafka_consumer_status(consumer_of(source), &status->kafka);
    status->has_kafka = true;
    return (SourceProgress){.lag = status->kafka.lag, .caught_up = status->kafka.caught_up};
}

static bool source_stop(LiveSource *source, WindowCounts *counts, GError **error)
{
    WindowCounts own = {0};
    bool stopped = kafka_consumer_stop(consumer_of(source), &own, error);
    window_counts_add(counts, &own);
    return stopped;
}

static void source_free(LiveSource *source)
{
    kafka_consumer_free(consumer_of(source));
    g_free(source);
}

LiveSource *kafka_source_new(const KafkaConsumerConfig *config, GError **error)
{
    static const LiveSourceMethods methods = {source_start, source_measure, source_stop,
                                              source_free};
    KafkaConsumer *consumer = kafka_consumer_new(config, error);
    if (!consumer)
        return NULL;
    KafkaSource *source = g_new(KafkaSource, 1);
    *source = (KafkaSource){{&methods}, consumer};
    return &source->base;
}
