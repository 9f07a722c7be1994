#include "api/options/monitor.h"

#include "api/options/alerts.h"
#include "api/options/redis.h"
#include "api/options/storage.h"

bool monitor_config_from(const Arguments *arguments, MonitorConfig *config, GError **error)
{
    *config = (MonitorConfig){.storage = storage_config_from(arguments)};
    redis_options_read(arguments, config);
    return alert_options_read(arguments, config, error);
}
