#include "app/collect.h"

#include "api/options/input.h"
#include "app/feeds.h"
#include "app/stop.h"
#include "base/error.h"
#include "consumer/kafka/producer.h"
#include "sink/log.h"

typedef struct {
    Call *call;
    KafkaProducer *producer; /* NULL if the records are printed */
} Collector;

static void note_reject(Collector *collector, const Subscription *feed, const char *reason)
{
    g_warning("Feed %s: an item is left out: %s", feed->name, reason);
    collector->call->rejected = true;
}

static bool print_records(Rows *rows, const GPtrArray *records, GError **error)
{
    g_auto(Buffer) lines = {0};
    polled_records_write(records, false, &lines);
    return rows_write(rows, (Slice){lines.data, lines.length}, error) && rows_flush(rows, error);
}

static bool deliver(void *context, const Subscription *feed, const GPtrArray *records,
                    GError **error)
{
    Collector *collector = context;
    for (guint i = 0; i < records->len; i++) {
        const PolledRecord *record = records->pdata[i];
        g_autoptr(GError) cause = NULL;
        if (record->reject)
            note_reject(collector, feed, record->reject);
        else if (collector->producer)
            kafka_producer_send(collector->producer, slice_of(record->key.text),
                                (Slice){record->json, record->length}, &cause);
        if (g_error_matches(cause, TIDINGS_ERROR, ERROR_RECORD)) {
            note_reject(collector, feed, cause->message);
        } else if (cause) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    return collector->producer || print_records(collector->call->rows, records, error);
}

static bool commit(void *context, GError **error)
{
    const Collector *collector = context;
    return !collector->producer || kafka_producer_flush(collector->producer, error);
}

static void on_poller_end(G_GNUC_UNUSED void *context)
{
    stop_request();
}

/* A list of any length has a dead feed now and then, so only the failure of all is an error. */
static bool check_any_answered(Poller *poller, GError **error)
{
    g_auto(PollStatus) status = {0};
    poller_status(poller, &status);
    for (size_t i = 0; i < status.count; i++)
        if (!status.feeds[i].error)
            return true;
    return FAIL(error, ERROR_FAILED, "no feed could be read");
}

static KafkaProducer *open_producer(const Arguments *arguments, GError **error)
{
    KafkaSettings settings = broker_settings_from(arguments);
    if (arguments_given(arguments, "topic"))
        return kafka_producer_new(&settings, arguments_text(arguments, "topic"), error);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "--to-kafka needs --brokers and --topic");
    return NULL;
}

static bool collect(Call *call, GError **error)
{
    PollerConfig config = poller_config_from(call->arguments);
    config.state_path = arguments_text(call->arguments, "state");
    config.once = arguments_flag(call->arguments, "once");
    config.on_end = on_poller_end;
    g_autoptr(Poller) poller = poller_new(&config, error);
    if (!poller || !poller_check_state(poller, error))
        return false;
    stop_catch_signals();
    log_show_times();
    bool to_kafka = arguments_flag(call->arguments, "to-kafka");
    g_autoptr(KafkaProducer) producer = to_kafka ? open_producer(call->arguments, error) : NULL;
    if (to_kafka && !producer)
        return false;
    Collector collector = {call, producer};
    poller_start(poller, (PollTarget){deliver, commit, &collector});

    stop_wait(STOP_WAIT_FOREVER);

    bool stopped = poller_stop(poller, error);
    call->rejected &= config.once;
    return stopped && (!config.once || check_any_answered(poller, error));
}

static const Parameter collect_parameters[] = {
    {PARAMETER("once", FLAG, NULL, "Poll each feed once, then exit")},
    {PARAMETER("state", PATH, "FILE", "Remember here what was passed on, for the next run")},
    {PARAMETER("to-kafka", FLAG, NULL, "Send the records to --topic instead, keyed by identity"),
     .flags = PARAMETER_LOCAL},
    {PARAMETER("topic", TEXT, "TOPIC", "With --to-kafka: the topic"), .flags = PARAMETER_LOCAL,
     .letter = 't'},
    {0},
};

const Command collect_command = {
    .name = "collect",
    .summary = "Poll feeds, and print their new items or send them to Kafka",
    .description = "It prints JSON Lines that replay and ingest read, and needs no data directory. "
                   "Each new or edited item is passed on once. Without --state, a restart passes "
                   "on what the feeds hold again, which a monitor counts once.",
    .groups =
        PARAMETER_GROUPS(feed_parameters, collect_parameters, broker_parameters, input_parameters),
    .examples = EXAMPLES(
        {"collect --feeds feeds.opml --to-kafka -b localhost:9092 -t news --state feeds.state",
         "Keep a topic supplied"},
        {"collect --feed https://example.com/rss.xml --once", "See how a feed is understood"}),
    .access = ACCESS_NONE,
    .handler = collect,
};
