/* Asks the brokers which partitions some topics have, where each log starts and ends, and whether
 * the cursors' anchors are still there. It blocks; scout.h runs it in the background. */
#pragma once

#include "consumer/kafka/connection.h"
#include "consumer/kafka/cursor.h"

typedef struct {
    GArray *findings; /* of KafkaFinding: one for each partition that exists */
    bool answered;    /* false if the brokers were out of reach, and then there are no findings */
    /* The first thing that went wrong, or NULL. ERROR_NOT_FOUND is a missing topic, and
     * ERROR_UNAVAILABLE a timeout. */
    GError *trouble;
} KafkaSurvey;

void kafka_survey_free(KafkaSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaSurvey, kafka_survey_free)

typedef struct {
    const char **topics; /* interned; ends with NULL */
    GArray *cursors;     /* of KafkaCursor: the partitions that are being read */
    json_t *positions;   /* a store's, for all other partitions; only read */
} KafkaQuestion;

/* A connection of the kind that surveys need. Fails with ERROR_USAGE. */
KafkaConnection *kafka_survey_connect(const KafkaSettings *settings, GError **error);

/* `timeout` is for each step. `reader` is the connection that will read the partitions: left to
 * itself, it would learn of a new one only minutes later. */
KafkaSurvey *kafka_survey_take(KafkaConnection *connection, KafkaConnection *reader,
                               const KafkaQuestion *question, int timeout);
