#include "api/options/watches.h"

#include "base/error.h"
#include "window/watch/list.h"

const Parameter watch_parameters[] = {
    {PARAMETER("watch", TEXT, "NAME=QUERY", "Add a watch, which stays in the data directory"),
     .flags = PARAMETER_REPEATED},
    {PARAMETER("where", TEXT, "QUERY", "Narrow the hits and the total of each --watch"),
     .flags = PARAMETER_REPEATED},
    {0},
};

const Parameter rule_parameters[] = {
    {PARAMETER("alert", TEXT, "RULE",
               "What raises an alert: spike, tone, every or none; by default spike and tone"),
     .flags = PARAMETER_REPEATED},
    {0},
};

GPtrArray *watches_from(const Arguments *arguments, GError **error)
{
    g_autofree char *where = where_from(arguments);
    g_autoptr(GPtrArray) watches = watch_array_new();
    for (const char *const *option = arguments_list(arguments, "watch"); *option; option++) {
        Watch *watch = watch_from_option(*option, where, error);
        if (!watch)
            return NULL;
        /* A monitor adds its --watch again at each start, which must not undo `watch add`. */
        watch->keeps_alerting = true;
        g_ptr_array_add(watches, watch);
    }
    if (where && watches->len == 0) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "here --where narrows each --watch, and there is none; it does not filter what "
                    "is indexed");
        return NULL;
    }
    return g_steal_pointer(&watches);
}

char *where_from(const Arguments *arguments)
{
    const char *const *parts = arguments_list(arguments, "where");
    if (!parts[0] || !parts[1])
        return g_strdup(parts[0]);
    g_autofree char *joined = g_strjoinv(") (", (char **)parts);
    return g_strconcat("(", joined, ")", NULL);
}
