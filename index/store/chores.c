#include "index/store/chores.h"

#include "base/error.h"
#include "index/store/maintenance.h"

#define MEMBER(report, name) #name, (json_int_t)(report).name

static json_t *compact(Store *store, GError **error)
{
    CompactReport report;
    if (!store_compact(store, &report, error))
        return NULL;
    return json_pack("{sI sI sI sI}", MEMBER(report, segments_before),
                     MEMBER(report, segments_after), MEMBER(report, bytes_before),
                     MEMBER(report, bytes_after));
}

static json_t *prune(Store *store, int64_t before, GError **error)
{
    PruneReport report;
    if (!store_prune(store, before, &report, error))
        return NULL;
    return json_pack("{sI sI sI sI sI}", MEMBER(report, before), MEMBER(report, months),
                     MEMBER(report, segments), MEMBER(report, stories), MEMBER(report, bytes));
}

static json_t *backup(Store *store, const char *target, GError **error)
{
    BackupReport report;
    if (!store_backup(store, target, &report, error))
        return NULL;
    return json_pack("{sI sI sI}", MEMBER(report, segments), MEMBER(report, stories),
                     MEMBER(report, bytes));
}

json_t *store_do_chore(Store *store, const json_t *request, GError **error)
{
    const char *chore = json_string_value(json_object_get(request, "chore"));
    const char *target = json_string_value(json_object_get(request, "target"));
    const json_t *before = json_object_get(request, "before");
    if (g_strcmp0(chore, "compact") == 0)
        return compact(store, error);
    if (g_strcmp0(chore, "prune") == 0 && json_is_integer(before))
        return prune(store, json_integer_value(before), error);
    if (g_strcmp0(chore, "backup") == 0 && target)
        return backup(store, target, error);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "the request is malformed, or its path not UTF-8");
    return NULL;
}

void chore_report_add(json_t *sum, json_t *report)
{
    for (void *at = json_object_iter(report); at; at = json_object_iter_next(report, at)) {
        const char *name = json_object_iter_key(at);
        json_t *earlier = json_object_get(sum, name);
        json_int_t old = json_integer_value(earlier);
        json_int_t value = json_integer_value(json_object_iter_value(at));
        /* Shards hold the same months. */
        bool shared = g_str_equal(name, "before") || g_str_equal(name, "months");
        json_object_set_new(sum, name,
                            json_integer(shared && earlier ? MAX(old, value) : old + value));
    }
}
