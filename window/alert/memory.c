#include "window/alert/memory.h"

#include <xxhash.h>

void alert_memory_clear(AlertMemory *memory)
{
    json_decref(g_steal_pointer(&memory->seen));
    memory->episode = EPISODE_NONE;
}

int64_t alert_memory_definition(const Query *query, const Query *where, unsigned rules)
{
    const char *filter = where ? query_text(where) : "";
    uint64_t seed = XXH3_64bits_withSeed(filter, strlen(filter), rules);
    return (int64_t)XXH3_64bits_withSeed(query_text(query), strlen(query_text(query)), seed);
}

static json_t *episode_to_json(const Episode *episode)
{
    const HourCell *hits = &episode->hour_so_far;
    json_t *object =
        json_pack("{si si sI si si sf sf}", "first_hour", episode->first_hour, "last_unusual",
                  episode->last_unusual, "fired_at", (json_int_t)episode->fired_at, "scored",
                  hits->scored, "negative", hits->negative, "excess", episode->excess,
                  "negative_excess", episode->negative_excess);
    const HourCell *earlier = &episode->earlier_hours;
    if (episode->knows_earlier_hours)
        json_object_set_new(object, "earlier_hours",
                            json_pack("[ii]", earlier->scored, earlier->negative));
    return object;
}

static Episode episode_from_json(json_t *object)
{
    Episode episode = {0};
    HourCell *hits = &episode.hour_so_far;
    json_int_t fired_at = 0;
    if (json_unpack(object, "{si si sI si si sF sF}", "first_hour", &episode.first_hour,
                    "last_unusual", &episode.last_unusual, "fired_at", &fired_at, "scored",
                    &hits->scored, "negative", &hits->negative, "excess", &episode.excess,
                    "negative_excess", &episode.negative_excess) != 0)
        return EPISODE_NONE;
    episode.fired_at = fired_at;
    HourCell *earlier = &episode.earlier_hours;
    episode.knows_earlier_hours =
        json_unpack(object, "{s[ii]}", "earlier_hours", &earlier->scored, &earlier->negative) == 0;
    return episode;
}

json_t *alert_memory_to_json(const AlertMemory *memory)
{
    bool has_episode = memory->episode.last_unusual != HOUR_NO_START;
    return json_pack("{sI so* sO*}", "definition", (json_int_t)memory->definition, "episode",
                     has_episode ? episode_to_json(&memory->episode) : NULL, "seen", memory->seen);
}

bool alert_memory_from_json(AlertMemory *memory, json_t *object)
{
    if (!object || json_integer_value(json_object_get(object, "definition")) != memory->definition)
        return false;
    alert_memory_clear(memory);
    memory->episode = episode_from_json(json_object_get(object, "episode"));
    memory->seen = json_incref(json_object_get(object, "seen"));
    return true;
}

Episode episode_of_alert(const Alert *alert)
{
    double excess = MAX(1, (double)alert->tally.hits - alert->expected);
    bool is_bad_news = alert->kind == ALERT_TONE || alert->tally.tone.sum < 0;
    return (Episode){.first_hour = hour_of(alert->time),
                     .last_unusual = hour_of(alert->time),
                     .fired_at = alert->fired_at,
                     .excess = excess,
                     .negative_excess = is_bad_news ? excess : 0};
}
