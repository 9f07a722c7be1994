#include "app/run.h"

#include "api/options/alerts.h"
#include "api/options/input.h"
#include "api/options/redis.h"
#include "api/options/storage.h"
#include "api/options/watches.h"
#include "api/options/webhooks.h"
#include "app/feeds.h"
#include "app/service.h"
#include "app/sources.h"
#include "app/stop.h"
#include "app/topics.h"
#include "sink/log.h"

#include <inttypes.h>

static const Parameter reading_parameters[] = {
    {.name = "group",
     .placeholder = "GROUP",
     .help = "The consumer group in which lag monitors find its offsets (default: tidings)"},
    {.name = "until-end",
     .type = PARAMETER_FLAG,
     .help = "Stop once what the topics and feeds hold now is stored and published"},
    {0},
};

static bool run(Call *call, GError **error)
{
    stop_catch_signals();
    log_show_times();
    Service *service = service_start(call->arguments, error);
    if (!service)
        return false;
    g_message("Dashboard and API at %s", server_url(service->server));
    bool until_end = service->until_end;

    stop_wait(STOP_WAIT_FOREVER);

    WindowCounts counts;
    if (!service_stop(service, &counts, error))
        return false;
    if (until_end)
        g_message("Read %" PRIu64 " records: %" PRIu64 " added, %" PRIu64 " replaced, %" PRIu64
                  " unchanged, %" PRIu64 " deleted, %" PRIu64 " rejected, %" PRIu64
                  " outdated, %" PRIu64 " conflicts",
                  counts.read, counts.added, counts.replaced, counts.unchanged, counts.deleted,
                  counts.rejected, counts.outdated, counts.conflicts);
    call->rejected = until_end && counts.rejected;
    return true;
}

const Command run_command = {
    .name = "run",
    .summary = "Consume from Kafka or poll feeds, index, publish to Redis, and serve",
    .description =
        "The first run reads each topic from its beginning; later ones resume exactly "
        "where the data directory ends. Without brokers or feeds it only serves. SIGTERM and "
        "Ctrl-C store what has been read, then exit.",
    .groups = PARAMETER_GROUPS(
        broker_parameters, topic_parameters, reading_parameters, feed_parameters,
        cluster_parameters, input_parameters, store_parameters, redis_parameters, watch_parameters,
        schedule_parameters, alert_parameters, webhook_parameters, server_parameters),
    .examples = EXAMPLES(
        {"run -b localhost:9092 -t news --redis redis://localhost --watch 'oil=oil OR crude'",
         "Publish each hour's share of stories about oil"},
        {"run -b localhost:9092 -t news -t cn --topic-option cn:input-tz=Asia/Shanghai",
         "Read two topics whose clocks differ"},
        {"run -b localhost:9092 -t news --until-end", "Take in what is there, then exit"},
        {"run -b localhost:9092 -t news --cluster --shards 8 --data shared",
         "Share the work with other nodes that run the same"},
        {"run --feed https://example.com/rss.xml --feeds feeds.opml --poll-every 5m",
         "Poll news feeds, with no Kafka"},
        {"run", "Serve the dashboard and the API over what has been replayed"}),
    .access = ACCESS_NONE,
    .handler = run,
};
