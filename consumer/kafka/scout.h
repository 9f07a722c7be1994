/* Takes surveys on a thread of its own, so that reading never waits for one. One thread uses it. */
#pragma once

#include "consumer/kafka/survey.h"

typedef struct KafkaScout KafkaScout;

/* `reader` (see kafka_survey_take) outlives it. Fails with ERROR_USAGE. */
KafkaScout *kafka_scout_new(const KafkaSettings *settings, KafkaConnection *reader, GError **error);

/* Waits for the survey in progress. */
void kafka_scout_free(KafkaScout *scout);

/* Whether none is in progress and the time has come for the next; `hurry` brings that forward. */
bool kafka_scout_due(const KafkaScout *scout, bool hurry);

/* Begins a survey, once due. Takes the question's cursors and positions; its topics outlive the
 * scout. */
void kafka_scout_ask(KafkaScout *scout, KafkaQuestion question);

/* The survey, for the caller to free, if one has just ended; else NULL. */
KafkaSurvey *kafka_scout_collect(KafkaScout *scout);
