#include "cluster/positions.h"

#include <stdbool.h>

static bool history_holds(const json_t *history, const json_t *position)
{
    for (size_t i = 0; i < json_array_size(history); i++) {
        if (json_equal(json_array_get(history, i), position))
            return true;
    }
    return false;
}

static bool all_hold(const json_t *shards, const char *key, const json_t *position)
{
    for (size_t i = 0; i < json_array_size(shards); i++) {
        if (!history_holds(json_object_get(json_array_get(shards, i), key), position))
            return false;
    }
    return true;
}

json_t *positions_agreed(json_t *shards)
{
    json_t *agreed = json_object();
    json_t *first = json_array_get(shards, 0);
    const char *key;
    json_t *history;
    json_object_foreach(first, key, history)
    {
        for (size_t i = 0; i < json_array_size(history) && !json_object_get(agreed, key); i++) {
            if (all_hold(shards, key, json_array_get(history, i)))
                json_object_set(agreed, key, json_array_get(history, i));
        }
    }
    return agreed;
}

json_t *positions_to_histories(json_t *reached, const json_t *agreed)
{
    json_t *histories = json_object();
    const char *key;
    json_t *position;
    json_object_foreach(reached, key, position)
    {
        json_object_set_new(histories, key,
                            json_is_null(position)
                                ? json_null()
                                : json_pack("[OO*]", position, json_object_get(agreed, key)));
    }
    return histories;
}

void positions_drop_broken(json_t *histories, const json_t *stored)
{
    for (void *at = json_object_iter(histories); at; at = json_object_iter_next(histories, at)) {
        const json_t *previous = json_array_get(json_object_iter_value(at), 1);
        if (previous && !history_holds(json_object_get(stored, json_object_iter_key(at)), previous))
            json_object_iter_set_new(histories, at, json_null());
    }
}
