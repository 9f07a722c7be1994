#include "consumer/kafka/scout.h"

#include "base/error.h"
#include "base/threads.h"
#include "consumer/kafka/limits.h"

#include <stdatomic.h>

struct KafkaScout {
    KafkaConnection *connection;
    KafkaConnection *reader;
    int timeout;
    int64_t began; /* these two: of the latest survey */
    int64_t ended;
    bool troubled;
    bool hurried; /* it followed close on the one before; a run of such would be a busy loop */

    bool out; /* the thread runs, and owns what follows until it sets `back` */
    pthread_t thread;
    KafkaQuestion question;
    KafkaSurvey *survey;
    atomic_bool back;
};

KafkaScout *kafka_scout_new(const KafkaSettings *settings, KafkaConnection *reader, GError **error)
{
    KafkaConnection *connection = kafka_survey_connect(settings, error);
    if (!connection)
        return NULL;
    KafkaScout *scout = g_new0(KafkaScout, 1);
    scout->connection = connection;
    scout->reader = reader;
    scout->timeout = KAFKA_FIRST_TIMEOUT;
    return scout;
}

static KafkaSurvey *join(KafkaScout *scout)
{
    pthread_join(scout->thread, NULL);
    scout->out = false;
    g_array_unref(scout->question.cursors);
    json_decref(scout->question.positions);
    return g_steal_pointer(&scout->survey);
}

void kafka_scout_free(KafkaScout *scout)
{
    if (scout->out)
        kafka_survey_free(join(scout));
    kafka_connection_free(scout->connection);
    g_free(scout);
}

bool kafka_scout_due(const KafkaScout *scout, bool hurry)
{
    if (scout->out)
        return false;
    int64_t pause = CLAMP((scout->ended - scout->began) * KAFKA_SURVEY_SHARE, KAFKA_SURVEY_EVERY,
                          KAFKA_SURVEY_AT_LEAST_EVERY);
    if (scout->troubled)
        pause = KAFKA_RETRY_EVERY;
    else if (hurry)
        pause = scout->hurried ? KAFKA_RETRY_EVERY : 0;
    return !scout->ended || kafka_clock() >= scout->ended + pause;
}

static void *take_survey(void *context)
{
    KafkaScout *scout = context;
    scout->survey =
        kafka_survey_take(scout->connection, scout->reader, &scout->question, scout->timeout);
    atomic_store(&scout->back, true);
    return NULL;
}

void kafka_scout_ask(KafkaScout *scout, KafkaQuestion question)
{
    scout->question = question;
    scout->began = kafka_clock();
    scout->hurried = scout->ended && scout->began - scout->ended < KAFKA_RETRY_EVERY;
    scout->out = true;
    atomic_store(&scout->back, false);
    scout->thread = thread_start("kafka-survey", take_survey, scout);
}

KafkaSurvey *kafka_scout_collect(KafkaScout *scout)
{
    if (!scout->out || !atomic_load(&scout->back))
        return NULL;
    KafkaSurvey *survey = join(scout);
    scout->ended = kafka_clock();
    scout->troubled = survey->trouble != NULL;
    if (g_error_matches(survey->trouble, TIDINGS_ERROR, ERROR_UNAVAILABLE))
        scout->timeout = MIN(2 * scout->timeout, KAFKA_LAST_TIMEOUT);
    else if (scout->ended - scout->began < scout->timeout / 4)
        scout->timeout = MAX(scout->timeout / 2, KAFKA_FIRST_TIMEOUT);
    return survey;
}
