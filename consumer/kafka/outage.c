#include "consumer/kafka/outage.h"

#include "base/error.h"
#include "consumer/kafka/limits.h"

bool kafka_outage_note(KafkaOutage *outage, const GError *trouble, bool worked, int64_t now)
{
    if (!outage->open)
        outage->since = now;
    outage->open = trouble != NULL;
    if (!trouble)
        return true;
    bool refused = !worked && trouble->code != ERROR_UNAVAILABLE;
    return now - outage->since < (refused ? KAFKA_REFUSAL_PATIENCE : KAFKA_PATIENCE);
}

void kafka_outage_mention(KafkaOutage *outage, const GError *trouble, int64_t now)
{
    if (!trouble) {
        if (outage->mentioned)
            g_message("Kafka is being read again");
        outage->mentioned = 0;
        return;
    }
    bool brief = trouble->code == ERROR_UNAVAILABLE && now - outage->since < KAFKA_BRIEF_SILENCE;
    if (brief || (outage->mentioned && now - outage->mentioned < KAFKA_REMINDER_EVERY))
        return;
    g_warning("%s; trying again", trouble->message);
    outage->mentioned = now;
}
