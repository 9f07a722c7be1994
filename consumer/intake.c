#include "consumer/intake.h"

bool intake_claim(Window *window, const Feed *feed, GError **error)
{
    return store_claim_kind(window_store(window),
                            feed_is_ngrams(feed) ? STORE_NGRAMS : STORE_STORIES, error);
}

static void accept_record(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    const Intake *intake = context;
    window_emit(intake->output, record);
}

static void reject_record(void *context, Slice raw, const char *kind, const char *reason)
{
    const Intake *intake = context;
    g_autofree char *origin =
        g_strdup_printf("%s%" G_GUINT64_FORMAT, intake->origin, intake->number);
    window_reject(intake->output,
                  &(Reject){.kind = kind, .reason = reason, .origin = origin, .record = raw});
}

RecordSink intake_sink(Intake *intake)
{
    return (RecordSink){accept_record, reject_record, intake};
}

ReplaySummary intake_summary(WindowTally *tally)
{
    WindowCounts counts = window_tally_read(tally);
    return (ReplaySummary){counts.read,      counts.added,   counts.replaced,
                           counts.unchanged, counts.deleted, counts.rejected};
}

typedef struct {
    Feed *feed;
    char *origin;
    size_t length;
    char bytes[];
} Message;

/* The records of a message are numbered from 1 in their origins. */
static void accept_numbered(void *context, const Record *record, Slice raw)
{
    ((Intake *)context)->number++;
    accept_record(context, record, raw);
}

static void reject_numbered(void *context, Slice raw, const char *kind, const char *reason)
{
    ((Intake *)context)->number++;
    reject_record(context, raw, kind, reason);
}

static void message_decode(void *data, WindowOutput *output)
{
    const Message *message = data;
    g_autoptr(Decoder) decoder = decoder_take(message->feed);
    Intake intake = {.output = output, .origin = message->origin};
    ingest_message(decoder, (Slice){message->bytes, message->length}, RECORD_STREAMED,
                   &(RecordSink){accept_numbered, reject_numbered, &intake});
}

static void message_free(void *data)
{
    Message *message = data;
    feed_free(message->feed);
    g_free(message->origin);
    g_free(message);
}

bool intake_message(Window *window, Feed *feed, Slice message, const char *origin,
                    ReplaySummary *summary, GError **error)
{
    *summary = (ReplaySummary){0};
    if (!intake_claim(window, feed, error))
        return false;
    Message *copy = g_malloc(sizeof *copy + message.length);
    *copy = (Message){feed_ref(feed), g_strconcat(origin, ", record ", NULL), message.length};
    if (message.length)
        memcpy(copy->bytes, message.data, message.length);
    g_autoptr(WindowTally) tally = window_tally_new();
    WindowBatch batch = {.data = copy,
                         .bytes = message.length,
                         .decode = message_decode,
                         .release = message_free,
                         .tally = tally,
                         .live = true};
    WindowTicket ticket = 0;
    if (window_submit(window, &batch, WINDOW_FOREVER, &ticket, error) != WINDOW_ACCEPTED) {
        message_free(copy);
        return false;
    }
    bool durable = window_wait_durable(window, ticket, WINDOW_FOREVER, error);
    *summary = intake_summary(tally);
    return durable;
}
