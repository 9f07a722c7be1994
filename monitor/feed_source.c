/* A poller of feeds as a live source. */
#include "base/scan.h"
#include "consumer/record/decoder.h"
#include "monitor/live_source.h"

typedef struct {
    LiveSource base;
    Poller *poller;
    Writer *writer; /* NULL unless it is running */
} FeedSource;

/* The new records of one reply, each on a line. */
typedef struct {
    InputFormat *input_format;
    char *origin;
    Buffer lines;
} FeedBatch;

/* The records are in UTF-8 by now, whatever --encoding says of the replies. */
static void batch_decode(void *data, const RecordOutput *output)
{
    const FeedBatch *batch = data;
    g_autoptr(Decoder) decoder = decoder_take(batch->input_format);
    RecordForwarder forwarder = {.output = output, .origin = batch->origin};
    RecordSink sink = record_forwarder_sink(&forwarder);
    decoder->sink = &sink;
    decoder->flags = RECORD_STREAMED;
    for (Slice rest = {batch->lines.data, batch->lines.length}; rest.length;) {
        forwarder.number++;
        ingest_line(decoder, scan_line(&rest));
    }
}

static void batch_free(void *data)
{
    FeedBatch *batch = data;
    input_format_unref(batch->input_format);
    g_free(batch->origin);
    buffer_clear(&batch->lines);
    g_free(batch);
}

static bool deliver(void *context, const Subscription *feed, const GPtrArray *records,
                    GError **error)
{
    FeedSource *source = context;
    FeedBatch *data = g_new(FeedBatch, 1);
    *data = (FeedBatch){.input_format = input_format_ref(poller_input_format(source->poller)),
                        .origin = g_strconcat(feed->name, ", new item ", NULL)};
    polled_records_write(records, true, &data->lines);
    SourceBatch batch = {.data = data,
                         .bytes = data->lines.capacity,
                         .decode = batch_decode,
                         .release = batch_free,
                         .live = true};
    if (writer_submit(source->writer, &batch, WINDOW_FOREVER, error) == WINDOW_ACCEPTED)
        return true;
    source_batch_clear(&batch);
    return false;
}

static bool commit(void *context, GError **error)
{
    return writer_wait_durable(((FeedSource *)context)->writer, error);
}

static void source_start(LiveSource *base, Backend *backend, G_GNUC_UNUSED const char *url)
{
    FeedSource *source = (FeedSource *)base;
    source->writer = backend->methods->writer(backend);
    poller_start(source->poller, (PollTarget){deliver, commit, source});
}

static SourceProgress source_measure(LiveSource *base, LiveSourceStatus *status)
{
    return (SourceProgress){.caught_up =
                                poller_status(((FeedSource *)base)->poller, &status->feeds)};
}

static bool source_stop(LiveSource *base, WindowCounts *counts, GError **error)
{
    FeedSource *source = (FeedSource *)base;
    bool stopped = poller_stop(source->poller, error);
    WindowCounts own = writer_counts(source->writer);
    window_counts_add(counts, &own);
    g_clear_pointer(&source->writer, writer_free);
    return stopped;
}

static void source_free(LiveSource *base)
{
    poller_free(((FeedSource *)base)->poller);
    g_free(base);
}

LiveSource *feed_source_new(const PollerConfig *config, GError **error)
{
    static const LiveSourceMethods methods = {source_start, source_measure, source_stop,
                                              source_free};
    Poller *poller = poller_new(config, error);
    if (!poller)
        return NULL;
    FeedSource *source = g_new(FeedSource, 1);
    *source = (FeedSource){.base = {&methods}, .poller = poller};
    return &source->base;
}
