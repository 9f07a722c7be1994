#include "consumer/kafka/outage.h"

#include "base/error.h"
#include "consumer/kafka/limits.h"

bool kafka_outage_update(KafkaOutage *outage, const GError *error, bool has_worked, int64_t now)
{
    if (!outage->active)
        outage->since = now;
    outage->active = error != NULL;
    if (!error)
        return true;
    bool refused = !has_worked && error->code != ERROR_UNAVAILABLE;
    return now - outage->since < (refused ? KAFKA_REFUSAL_TIMEOUT : KAFKA_OUTAGE_TIMEOUT);
}

void kafka_outage_log(KafkaOutage *outage, const GError *error, int64_t now)
{
    if (!error) {
        if (outage->logged_at)
            g_message("Kafka is being read again");
        outage->logged_at = 0;
        return;
    }
    bool brief = error->code == ERROR_UNAVAILABLE && now - outage->since < KAFKA_BRIEF_SILENCE;
    if (brief || (outage->logged_at && now - outage->logged_at < KAFKA_REMINDER_INTERVAL))
        return;
    g_warning("%s; trying again", error->message);
    outage->logged_at = now;
}
