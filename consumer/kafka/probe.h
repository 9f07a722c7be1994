/* A probe asks the brokers which partitions some topics have, where each log starts and ends, and
 * whether the cursors' anchors are still there. It blocks; prober.h runs it in the background. */
#pragma once

#include "consumer/kafka/connection.h"
#include "consumer/kafka/cursor.h"

typedef struct {
    GPtrArray *topics; /* of interned names */
    GArray *cursors;   /* of KafkaCursor, for the partitions that are being read */
    /* The saved positions of all other partitions. If it is NULL, those are not probed. */
    json_t *positions;
    /* The connection that fetches the partitions, or NULL. The probe refreshes its metadata, since
     * it would otherwise learn of a new partition only minutes later. */
    KafkaConnection *fetcher;
    bool some_idle; /* some cursor's partition is not being fetched */
} KafkaProbeRequest;

/* Drops the request's reference to each of its members. */
void kafka_probe_request_clear(KafkaProbeRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KafkaProbeRequest, kafka_probe_request_clear)

typedef struct {
    GArray *partitions; /* of KafkaPartitionProbe, for the requested partitions that exist */
    bool answered;      /* if false, no broker could be reached and `partitions` is empty */
    /* The first thing that went wrong, or NULL. ERROR_NOT_FOUND means a missing topic, and
     * ERROR_UNAVAILABLE a timeout. */
    GError *error;
} KafkaProbe;

void kafka_probe_free(KafkaProbe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaProbe, kafka_probe_free)

/* Returns a connection of the kind that probes need. If `committed_only`, it ignores open
 * transactions whatever the user's properties say. Fails with ERROR_USAGE. */
KafkaConnection *kafka_probe_connect(const KafkaSettings *settings, bool committed_only,
                                     GError **error);

/* `timeout` applies to each of the probe's steps. */
KafkaProbe *kafka_probe_run(KafkaConnection *connection, const KafkaProbeRequest *request,
                            int timeout);
