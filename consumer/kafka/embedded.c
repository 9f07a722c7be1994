#include "consumer/kafka/embedded.h"

#include "base/error.h"
#include "consumer/kafka/properties.h"

#include <librdkafka/rdkafka_mock.h>

struct KafkaEmbedded {
    rd_kafka_t *host; /* a client that connects to nothing; the cluster needs one to belong to */
    rd_kafka_mock_cluster_t *cluster;
};

KafkaEmbedded *kafka_embedded_start(const char *topic, int partitions, GError **error)
{
    g_autoptr(KafkaEmbedded) embedded = g_new0(KafkaEmbedded, 1);
    char reason[KAFKA_MESSAGE_SIZE] = "it cannot listen on loopback";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    embedded->host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (embedded->host)
        embedded->cluster = rd_kafka_mock_cluster_new(embedded->host, 1);
    else
        rd_kafka_conf_destroy(conf);
    if (!embedded->cluster) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "cannot start the embedded Kafka: %s",
                    reason);
        return NULL;
    }
    rd_kafka_mock_topic_create(embedded->cluster, topic, partitions, 1);
    return g_steal_pointer(&embedded);
}

const char *kafka_embedded_address(const KafkaEmbedded *embedded)
{
    return rd_kafka_mock_cluster_bootstraps(embedded->cluster);
}

void kafka_embedded_stop(KafkaEmbedded *embedded)
{
    g_clear_pointer(&embedded->cluster, rd_kafka_mock_cluster_destroy);
    g_clear_pointer(&embedded->host, rd_kafka_destroy);
    g_free(embedded);
}
