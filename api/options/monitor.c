#include "api/options/monitor.h"

#include "api/options/alerts.h"
#include "api/options/redis.h"
#include "api/options/storage.h"
#include "api/options/webhooks.h"
#include "base/error.h"
#include "index/time/calendar.h"

bool monitor_config_from(const Arguments *arguments, MonitorConfig *config, GError **error)
{
    *config = (MonitorConfig){.storage = storage_config_from(arguments),
                              .webhooks = webhook_options_from(arguments)};
    redis_options_read(arguments, config);
    return alert_options_read(arguments, config, error);
}

void monitor_options_visit(const Arguments *arguments, ArgumentVisitor visit, void *context)
{
    static const char *const names[] = {"lexicon",      "redis",           "redis-prefix",
                                        "redis-retain", "redis-take-over", NULL};
    for (const char *const *name = names; *name; name++) {
        if (!arguments_typed(arguments, *name) || !arguments_in_effect(arguments, *name))
            continue;
        for (const char *const *value = arguments_list(arguments, *name); *value; value++)
            visit(arguments_parameter(arguments, *name), *value, context);
    }
}

/* A Redis URL without what may be spelled in several ways for one database. Free it with g_free. */
static char *redis_address(const char *url)
{
    g_autoptr(GRegex) optional =
        g_regex_new("^rediss?://|:6379\\b|(/0?)?(\\?.*)?$", G_REGEX_RAW, 0, NULL);
    const char *host = strrchr(url, '@') ? strrchr(url, '@') + 1 : url;
    g_autofree char *bare = g_regex_replace_literal(optional, host, -1, 0, "", 0, NULL);
    GString *address = g_string_new(bare);
    g_string_replace(address, "localhost", "127.0.0.1", 1);
    return g_string_free(address, FALSE);
}

static bool has_lexicon(const StorageConfig *storage, const char *absolute_path)
{
    for (const char *const *path = storage->lexicons; path && *path; path++) {
        g_autofree char *own = g_canonicalize_filename(*path, NULL);
        if (g_str_equal(own, absolute_path))
            return true;
    }
    return false;
}

static bool agrees(const MonitorConfig *config, const char *name, const char *value)
{
    int64_t retain = 0;
    if (g_str_equal(name, "lexicon"))
        return has_lexicon(&config->storage, value);
    if (!config->redis.url)
        return false;
    if (g_str_equal(name, "redis-prefix"))
        return g_strcmp0(config->redis.prefix, value) == 0;
    if (g_str_equal(name, "redis-take-over"))
        return config->redis.take_over;
    if (g_str_equal(name, "redis-retain"))
        return calendar_parse_duration(value, &retain, NULL) && retain == config->redis_retain;
    g_autofree char *own = redis_address(config->redis.url);
    g_autofree char *asked = redis_address(value);
    return g_str_equal(own, asked);
}

bool monitor_option_check(const MonitorConfig *config, const char *name, const char *value,
                          GError **error)
{
    return agrees(config, name, value) ||
           FAIL(
               error, ERROR_USAGE,
               "--%s would have no effect: the monitor that runs on this directory was not started "
               "with that value, and uses its own. Leave it out, or restart the monitor with it",
               name);
}
