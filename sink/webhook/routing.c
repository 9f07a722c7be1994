#include "sink/webhook/routing.h"

#include "window/watch/list.h"

bool routing_includes(const GPtrArray *destinations, char *const *notify,
                      const Destination *destination)
{
    bool names_another = false;
    for (char *const *name = notify; name && *name; name++) {
        if (g_str_equal(*name, destination->name))
            return true;
        names_another |= destinations_find(destinations, *name) != NULL;
    }
    return !names_another;
}

static const char *first_unknown(const GPtrArray *destinations, char *const *notify)
{
    for (char *const *name = notify; name && *name; name++)
        if (!destinations_find(destinations, *name))
            return *name;
    return NULL;
}

char *routing_describe_unknown(const GPtrArray *destinations, const GPtrArray *watches,
                               size_t *count)
{
    GString *sentence = g_string_new(NULL);
    *count = 0;
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        const char *unknown = first_unknown(destinations, watch->alerting.notify);
        if (unknown && ++*count == 1)
            g_string_printf(sentence,
                            "watch '%s' notifies '%s', which is no --webhook of the monitor",
                            watch->name, unknown);
    }
    if (*count > 1)
        g_string_append_printf(sentence, " (one of %zu such watches)", *count);
    g_string_append(sentence, destinations->len
                                  ? "; a watch that names no known webhook is heard by all"
                                  : "; it has none, so no alert is posted");
    return g_string_free(sentence, *count == 0);
}
