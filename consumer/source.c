#include "consumer/source.h"

#include <xxhash.h>

enum {
    /* All messages form one stream, since each is answered only once it has taken effect. */
    MESSAGE_STREAM = 1
};

void source_batch_clear(SourceBatch *batch)
{
    if (batch->release)
        batch->release(batch->data);
    json_decref(batch->positions);
    *batch = (SourceBatch){0};
}

void writer_free(Writer *writer)
{
    writer->methods->free(writer);
}

json_t *writer_positions(Writer *writer, GError **error)
{
    return writer->methods->positions(writer, error);
}

WindowAnswer writer_submit(Writer *writer, const SourceBatch *batch, int64_t timeout,
                           GError **error)
{
    return writer->methods->submit(writer, batch, timeout, error);
}

WindowAnswer writer_flush(Writer *writer, int64_t timeout, GError **error)
{
    return writer->methods->flush(writer, timeout, error);
}

bool writer_wait_durable(Writer *writer, GError **error)
{
    return writer->methods->wait_durable(writer, error);
}

WindowCounts writer_counts(Writer *writer)
{
    return writer->methods->counts(writer);
}

static void forward_record(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    RecordForwarder *forwarder = context;
    if (!forwarder->stream)
        forwarder->stream = XXH3_64bits(forwarder->origin, strlen(forwarder->origin));
    Record placed = *record;
    placed.origin = (RecordOrigin){forwarder->origin, forwarder->number};
    placed.version.stream = forwarder->stream;
    /* A row of n-gram counts is too small to spare the bits for its line. */
    if (!(record->version.flags & RECORD_STREAMED) && !record->weight)
        placed.version.line = forwarder->number;
    forwarder->output->record(forwarder->output->context, &placed);
}

static void forward_reject(void *context, Slice raw, const char *kind, const char *reason)
{
    const RecordForwarder *forwarder = context;
    g_autofree char *origin =
        g_strdup_printf("%s%" G_GUINT64_FORMAT, forwarder->origin, forwarder->number);
    Reject reject = {.kind = kind, .reason = reason, .origin = origin, .record = raw};
    forwarder->output->reject(forwarder->output->context, &reject);
}

RecordSink record_forwarder_sink(RecordForwarder *forwarder)
{
    return (RecordSink){forward_record, forward_reject, forwarder};
}

typedef struct {
    InputFormat *input_format;
    char *origin;
    size_t length;
    char bytes[];
} Message;

/* The records of a message are numbered from 1 in their origins. */
static void forward_numbered_record(void *context, const Record *record, Slice raw)
{
    ((RecordForwarder *)context)->number++;
    forward_record(context, record, raw);
}

static void forward_numbered_reject(void *context, Slice raw, const char *kind, const char *reason)
{
    ((RecordForwarder *)context)->number++;
    forward_reject(context, raw, kind, reason);
}

static void message_decode(void *data, const RecordOutput *output)
{
    const Message *message = data;
    g_autoptr(Decoder) decoder = decoder_take(message->input_format);
    RecordForwarder forwarder = {
        .output = output, .origin = message->origin, .stream = MESSAGE_STREAM};
    ingest_message(decoder, (Slice){message->bytes, message->length}, RECORD_STREAMED,
                   &(RecordSink){forward_numbered_record, forward_numbered_reject, &forwarder});
}

static void message_free(void *data)
{
    Message *message = data;
    input_format_unref(message->input_format);
    g_free(message->origin);
    g_free(message);
}

bool source_ingest_message(Writer *writer, InputFormat *input_format, Slice message,
                           const char *origin, GError **error)
{
    Message *copy = g_malloc(sizeof *copy + message.length);
    *copy = (Message){input_format_ref(input_format), g_strconcat(origin, ", record ", NULL),
                      message.length};
    if (message.length)
        memcpy(copy->bytes, message.data, message.length);
    SourceBatch batch = {.data = copy,
                         .bytes = message.length,
                         .decode = message_decode,
                         .release = message_free,
                         .live = true};
    if (writer_submit(writer, &batch, WINDOW_FOREVER, error) == WINDOW_ACCEPTED)
        return true;
    source_batch_clear(&batch);
    return false;
}
