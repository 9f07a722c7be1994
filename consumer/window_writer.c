/* The Writer of source.h for one data directory. The window's own threads do the work. */
#include "consumer/source.h"
#include "window/month_sorter.h"

typedef struct {
    Writer writer;
    Window *window;
    WindowTally *tally;
    MonthSorter *sorter; /* takes every batch from the first archival one on; NULL until then */
    WindowTicket ticket; /* of the last batch that went straight to the window */
} WindowWriter;

static void decode_source_batch(void *data, WindowOutput *output)
{
    const SourceBatch *batch = data;
    RecordOutput records = window_record_output(output);
    batch->decode(batch->data, &records);
}

/* The positions are left to the window, which holds them until the batch takes effect. */
static void release_source_batch(void *data)
{
    SourceBatch *batch = data;
    batch->positions = NULL;
    source_batch_clear(batch);
    g_free(batch);
}

static json_t *read_positions(Writer *writer, G_GNUC_UNUSED GError **error)
{
    return store_visible_positions(window_store(((WindowWriter *)writer)->window));
}

static WindowAnswer submit(Writer *writer, const SourceBatch *batch, int64_t timeout,
                           GError **error)
{
    WindowWriter *self = (WindowWriter *)writer;
    if (batch->archival && !self->sorter)
        self->sorter = month_sorter_new(self->window);
    WindowBatch wrapped = {
        .data = g_memdup2(batch, sizeof *batch),
        .bytes = batch->bytes,
        .decode = batch->decode ? decode_source_batch : NULL,
        .release = release_source_batch,
        .positions = batch->positions,
        .tally = self->tally,
        .live = batch->live,
    };
    WindowAnswer answer =
        self->sorter ? month_sorter_submit(self->sorter, &wrapped, timeout, error)
                     : window_submit(self->window, &wrapped, timeout, &self->ticket, error);
    if (answer != WINDOW_ACCEPTED)
        g_free(wrapped.data);
    return answer;
}

static WindowAnswer flush(Writer *writer, int64_t timeout, GError **error)
{
    MonthSorter *sorter = ((WindowWriter *)writer)->sorter;
    return sorter ? month_sorter_drain(sorter, timeout, error) : WINDOW_ACCEPTED;
}

static bool wait_durable(Writer *writer, GError **error)
{
    const WindowWriter *self = (WindowWriter *)writer;
    WindowTicket ticket = MAX(self->ticket, self->sorter ? month_sorter_ticket(self->sorter) : 0);
    return ticket == 0 || window_wait_durable(self->window, ticket, WINDOW_FOREVER, error);
}

static WindowCounts read_counts(Writer *writer)
{
    return window_tally_read(((WindowWriter *)writer)->tally);
}

static void destroy(Writer *writer)
{
    WindowWriter *self = (WindowWriter *)writer;
    g_clear_pointer(&self->sorter, month_sorter_free);
    window_tally_unref(self->tally);
    g_free(self);
}

Writer *window_writer_new(Window *window)
{
    static const WriterMethods methods = {
        .positions = read_positions,
        .submit = submit,
        .flush = flush,
        .wait_durable = wait_durable,
        .counts = read_counts,
        .free = destroy,
    };
    WindowWriter *self = g_new(WindowWriter, 1);
    *self = (WindowWriter){.writer = {&methods}, .window = window, .tally = window_tally_new()};
    return &self->writer;
}
