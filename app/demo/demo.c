#include "app/demo/demo.h"

#include "api/options/input.h"
#include "api/options/watches.h"
#include "app/demo/display.h"
#include "app/demo/feeder.h"
#include "app/demo/generator.h"
#include "app/demo/sandbox.h"
#include "app/forward.h"
#include "app/run.h"
#include "app/service.h"
#include "app/stop.h"
#include "base/error.h"
#include "consumer/kafka/embedded.h"

#include <stdio.h>

#define TOPIC "news"
#define USUAL_PORT 8420

/* Variables and configuration files describe a real monitor, whose data and Redis must never get
 * the demo's stories. So --data and --redis count only on the command line. */
static const Parameter storage_parameters[] = {
    {.name = "data",
     .type = PARAMETER_PATH,
     .flags = PARAMETER_EXPLICIT,
     .placeholder = "DIR",
     .help = "Keep the stories in this new directory, not in a temporary one"},
    {.name = "redis",
     .flags = PARAMETER_EXPLICIT | PARAMETER_SECRET,
     .placeholder = "URL",
     .help = "Publish to this Redis, not to a private one"},
    {0},
};

static const Parameter source_parameters[] = {
    {.name = "file",
     .type = PARAMETER_PATH,
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED,
     .placeholder = "FILE",
     .help = "Archives to feed in, as replay takes them; without any, stories are generated"},
    {.name = "speed",
     .placeholder = "60x",
     .help = "Pace the files by their stories' own times, this much faster"},
    {0},
};

typedef struct {
    const Arguments *given;
    FeederConfig feeding;
    Sandbox *sandbox;
    KafkaEmbedded *kafka;
    int redis_port;       /* the port of the private Redis, or 0 */
    Arguments *arguments; /* the arguments of the `run` that the demo starts */
} Demo;

static void demo_clear(Demo *demo)
{
    g_clear_pointer(&demo->arguments, arguments_free);
    g_clear_pointer(&demo->kafka, kafka_embedded_stop);
    g_clear_pointer(&demo->sandbox, sandbox_free);
    g_clear_pointer(&demo->feeding.files, replay_files_free);
    g_clear_pointer(&demo->feeding.input_format, input_format_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Demo, demo_clear)

static bool prepare_files(Demo *demo, GError **error)
{
    const char *const *paths = arguments_list(demo->given, "file");
    if (!*paths)
        return true;
    const char *speed = arguments_text(demo->given, "speed");
    if (speed && !replay_parse_speed(speed, &demo->feeding.speed, error))
        return false;
    InputOptions options = input_options_from(demo->given);
    demo->feeding.input_format = input_format_new(&options, error);
    if (!demo->feeding.input_format)
        return false;
    demo->feeding.files = replay_files_new(paths, error);
    /* Records are sent on in UTF-8, whatever the files hold. */
    return demo->feeding.files &&
           forward_group(demo->given, input_parameters, demo->arguments, error) &&
           (!options.encoding || arguments_add(demo->arguments, "encoding", "UTF-8", error));
}

static bool add_printed(Demo *demo, const char *name, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

static bool add_printed(Demo *demo, const char *name, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *value = g_strdup_vprintf(format, values);
    va_end(values);
    return arguments_add(demo->arguments, name, value, error);
}

static bool prepare_data(Demo *demo, GError **error)
{
    const char *path = arguments_text(demo->given, "data");
    if (!path)
        return add_printed(demo, "data", error, "%s/data", sandbox_directory(demo->sandbox));
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    if (!directory || !g_dir_read_name(directory))
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "%s is not empty; the demo keeps its stories apart, so name a new directory", path);
    return false;
}

static bool prepare_redis(Demo *demo, GError **error)
{
    if (arguments_given(demo->given, "redis"))
        return true;
    g_autoptr(GError) cause = NULL;
    demo->redis_port = sandbox_start_redis(demo->sandbox, &cause);
    if (demo->redis_port)
        return add_printed(demo, "redis", error, "redis://127.0.0.1:%d", demo->redis_port);
    g_warning("%s, so the demo goes on without Redis", cause->message);
    return true;
}

static bool prepare_kafka(Demo *demo, GError **error)
{
    demo->kafka = kafka_embedded_start(TOPIC, 1, error);
    if (!demo->kafka)
        return false;
    demo->feeding.brokers = kafka_embedded_address(demo->kafka);
    demo->feeding.topic = TOPIC;
    /* The embedded broker waits for this whole time even if a message arrives, so keep it short. */
    return arguments_add(demo->arguments, "brokers", demo->feeding.brokers, error) &&
           arguments_add(demo->arguments, "topic", TOPIC, error) &&
           arguments_add(demo->arguments, "property", "fetch.wait.max.ms=20", error);
}

static bool prepare_watches(Demo *demo, GError **error)
{
    if (arguments_given(demo->given, "watch"))
        return true;
    g_auto(GStrv) watches = generator_watches(!demo->feeding.files);
    for (size_t i = 0; watches[i]; i++) {
        if (!arguments_add(demo->arguments, "watch", watches[i], error))
            return false;
    }
    return true;
}

static bool prepare_address(Demo *demo, GError **error)
{
    return arguments_given(demo->given, "listen") ||
           add_printed(demo, "listen", error, "127.0.0.1:%d", sandbox_free_port(USUAL_PORT));
}

static bool prepare(Demo *demo, GError **error)
{
    demo->arguments = arguments_new(&run_command);
    const Parameter *passed_on[] = {storage_parameters, watch_parameters, server_parameters};
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        if (!forward_group(demo->given, passed_on[i], demo->arguments, error))
            return false;
    }
    if (!prepare_files(demo, error))
        return false;
    demo->sandbox = sandbox_new(error);
    return demo->sandbox && prepare_data(demo, error) && prepare_redis(demo, error) &&
           prepare_kafka(demo, error) && prepare_watches(demo, error) &&
           prepare_address(demo, error);
}

static void print_addresses(const Demo *demo, const Service *service)
{
    printf("Tidings demo, on %s. Ctrl-C stops it.\n\n",
           demo->feeding.files ? "your files" : "generated stories: none of this news is real");
    printf("  Dashboard  %s\n", server_url(service->server));
    printf("  Queries    tidings trending --data %s\n", monitor_directory(service->monitor));
    if (demo->redis_port)
        printf("  Redis      redis-cli -p %d subscribe tidings:updates\n", demo->redis_port);
    printf("\n");
    fflush(stdout);
}

static const char *describe_feed(const Demo *demo, FeederPhase phase)
{
    if (demo->feeding.files)
        return phase == FEEDER_DONE ? "all files sent" : "reading files";
    return phase == FEEDER_LOADING ? "generated, loading history" : "generated, live";
}

/* Feeds in stories and shows the watches, until a stop is asked for. */
static bool show_until_stopped(Demo *demo, const Service *service, RowStyle style, GError **error)
{
    demo->feeding.sources = service->sources;
    Feeder *feeder = feeder_start(&demo->feeding);
    g_autoptr(Display) display = display_new(service->monitor, style);
    while (!stop_wait(display_interval(display))) {
        if (!display_update(display, describe_feed(demo, feeder_phase(feeder))))
            break;
    }
    return feeder_stop(feeder, error);
}

static bool run_demo(Call *call, GError **error)
{
    stop_catch_signals();
    g_auto(Demo) demo = {.given = call->arguments};
    if (!prepare(&demo, error))
        return false;
    Service *service = service_start(demo.arguments, error);
    if (!service)
        return false;
    print_addresses(&demo, service);
    bool fed = show_until_stopped(&demo, service, rows_style(call->rows), error);
    WindowCounts counts;
    return service_stop(service, &counts, fed ? error : NULL) && fed;
}

const Command demo_command = {
    .name = "demo",
    .summary = "Run the whole pipeline with no set-up",
    .description = "It starts an embedded Kafka, a private Redis and the dashboard, feeds in the "
                   "files or else five weeks of generated stories and then live ones, and shows "
                   "the ratios. It leaves nothing behind.",
    .groups = PARAMETER_GROUPS(source_parameters, watch_parameters, storage_parameters,
                               input_parameters, server_parameters),
    .examples = EXAMPLES({"demo", "Watch generated news, with a burst every minute or so"},
                         {"demo archive.jsonl --watch 'oil=oil OR crude'", "Try your own stories"}),
    .access = ACCESS_NONE,
    .handler = run_demo,
};
