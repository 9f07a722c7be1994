#include "consumer/intake.h"

bool intake_claim(Window *window, const InputFormat *input_format, GError **error)
{
    return store_set_corpus(window_store(window), input_format_corpus(input_format), error);
}

static void accept_record(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    const Intake *intake = context;
    if (intake->shard_batches)
        shard_batches_add_record(intake->shard_batches, record);
    else
        window_emit(intake->output, record);
}

static void reject_record(void *context, Slice raw, const char *kind, const char *reason)
{
    const Intake *intake = context;
    g_autofree char *origin =
        g_strdup_printf("%s%" G_GUINT64_FORMAT, intake->origin, intake->number);
    Reject reject = {.kind = kind, .reason = reason, .origin = origin, .record = raw};
    if (intake->shard_batches)
        shard_batches_add_reject(intake->shard_batches, &reject);
    else
        window_reject(intake->output, &reject);
}

RecordSink intake_sink(Intake *intake)
{
    return (RecordSink){accept_record, reject_record, intake};
}

typedef struct {
    InputFormat *input_format;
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

static void decode_numbered(Intake intake, InputFormat *input_format, Slice message,
                            const char *name)
{
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    g_autofree char *origin = g_strconcat(name, ", record ", NULL);
    intake.origin = origin;
    ingest_message(decoder, message, RECORD_STREAMED,
                   &(RecordSink){accept_numbered, reject_numbered, &intake});
}

void intake_sort_message(ShardBatches *shard_batches, InputFormat *input_format, Slice message,
                         const char *origin)
{
    decode_numbered((Intake){.shard_batches = shard_batches}, input_format, message, origin);
}

static void message_decode(void *data, WindowOutput *output)
{
    const Message *message = data;
    decode_numbered((Intake){.output = output}, message->input_format,
                    (Slice){message->bytes, message->length}, message->origin);
}

static void message_free(void *data)
{
    Message *message = data;
    input_format_unref(message->input_format);
    g_free(message->origin);
    g_free(message);
}

bool intake_message(Window *window, InputFormat *input_format, Slice message, const char *origin,
                    WindowCounts *summary, GError **error)
{
    *summary = (WindowCounts){0};
    if (!intake_claim(window, input_format, error))
        return false;
    Message *copy = g_malloc(sizeof *copy + message.length);
    *copy = (Message){input_format_ref(input_format), g_strdup(origin), message.length};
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
    *summary = window_tally_read(tally);
    return durable;
}
