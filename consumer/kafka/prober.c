#include "consumer/kafka/prober.h"

#include "base/error.h"
#include "consumer/kafka/background.h"
#include "consumer/kafka/limits.h"

struct KafkaProber {
    BackgroundCall *call; /* NULL unless a probe is running */
    int64_t started_at;   /* when the latest probe started */
    int64_t finished_at;  /* when it was collected; 0 before the first */
    bool failed;
    bool back_to_back; /* it started right after the one before */

    /* A running probe owns the connection, the timeout, the request and the result. */
    KafkaConnection *connection;
    int timeout;
    KafkaProbeRequest request;
    KafkaProbe *result;
};

KafkaProber *kafka_prober_new(const KafkaSettings *settings, bool committed_only, GError **error)
{
    KafkaConnection *connection = kafka_probe_connect(settings, committed_only, error);
    if (!connection)
        return NULL;
    KafkaProber *prober = g_new(KafkaProber, 1);
    *prober = (KafkaProber){.connection = connection, .timeout = KAFKA_MIN_TIMEOUT};
    return prober;
}

static void release(void *data)
{
    KafkaProber *prober = data;
    g_clear_pointer(&prober->result, kafka_probe_free);
    kafka_probe_request_clear(&prober->request);
    kafka_connection_unref(prober->connection);
    g_free(prober);
}

void kafka_prober_free(KafkaProber *prober)
{
    if (prober->call && !background_call_wait(prober->call, KAFKA_FINISH_TIMEOUT))
        background_call_abandon(prober->call, release);
    else
        release(prober);
}

bool kafka_prober_is_due(const KafkaProber *prober, bool urgent)
{
    if (prober->call)
        return false;
    int64_t duration = prober->finished_at - prober->started_at;
    int64_t pause =
        CLAMP(duration * KAFKA_PROBE_PAUSE_FACTOR, KAFKA_PROBE_INTERVAL, KAFKA_PROBE_MAX_INTERVAL);
    if (prober->failed)
        pause = KAFKA_RETRY_INTERVAL;
    else if (urgent)
        pause = prober->back_to_back ? KAFKA_RETRY_INTERVAL : 0;
    return !prober->finished_at || kafka_clock() >= prober->finished_at + pause;
}

static void run_probe(void *data)
{
    KafkaProber *prober = data;
    prober->result = kafka_probe_run(prober->connection, &prober->request, prober->timeout);
}

void kafka_prober_start(KafkaProber *prober, KafkaProbeRequest request)
{
    prober->request = request;
    prober->started_at = kafka_clock();
    prober->back_to_back =
        prober->finished_at && prober->started_at - prober->finished_at < KAFKA_RETRY_INTERVAL;
    prober->call = background_call_start("kafka-probe", run_probe, prober);
}

KafkaProbe *kafka_prober_collect(KafkaProber *prober)
{
    if (!prober->call || !background_call_wait(prober->call, 0))
        return NULL;
    prober->call = NULL;
    prober->finished_at = kafka_clock();
    kafka_probe_request_clear(&prober->request);
    KafkaProbe *probe = g_steal_pointer(&prober->result);
    prober->failed = probe->error != NULL;
    if (g_error_matches(probe->error, TIDINGS_ERROR, ERROR_UNAVAILABLE))
        prober->timeout = MIN(2 * prober->timeout, KAFKA_MAX_TIMEOUT);
    else if (prober->finished_at - prober->started_at < prober->timeout / 4)
        prober->timeout = MAX(prober->timeout / 2, KAFKA_MIN_TIMEOUT);
    return probe;
}
