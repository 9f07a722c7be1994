/* The one way in which stories are written, whatever their source.
 *
 *     Kafka, archives, HTTP --SourceBatch--> Writer --> a window, or the shards of a cluster
 *
 * A source gathers raw bytes into batches. Each batch knows how to decode itself, and carries the
 * positions that the source has reached with it, such as Kafka offsets or a place in an archive.
 * The writer decodes batches on several threads, applies them in the order of their submission,
 * and stores a position only together with, or after, all the records that it covers.
 *
 * To add a source:
 *
 *  1. Call monitor_set_corpus, and take a writer of your own from monitor_writer. A LiveSource
 *     finds the corpus set, and calls the backend's `writer`.
 *  2. Call writer_positions to learn where to resume. Choose keys with a prefix of your own. Prune
 *     and repair forget only the keys that start with POSITION_ARCHIVE_PREFIX.
 *  3. Call writer_submit for each batch. Its `decode` should turn any other format into JSON
 *     objects, and pass them to ingest_message with record_forwarder_sink, and with RECORD_STREAMED
 *     if the source is live. That gives each record its identity, content hash and frame.
 *  4. Call writer_flush and writer_wait_durable before you acknowledge anything.
 *  5. After WINDOW_FAILED, a cluster's writer fails for ever, even if the cause has passed. Free
 *     it, take a new one, and resume from writer_positions.
 *
 * source_ingest_message is the shortest example. One thread uses a writer at a time, but any number
 * of writers may share a window or a cluster. Timeouts are in milliseconds, or WINDOW_FOREVER. */
#pragma once

#include "consumer/record/ingest.h"
#include "window/window.h"

typedef struct {
    void *data;   /* the source's raw input; about 256 KB to 1 MB is best under load */
    size_t bytes; /* the memory that it holds */
    /* Runs once, on any thread, beside other batches. NULL if the batch only moves positions. */
    void (*decode)(void *data, const RecordOutput *output);
    GDestroyNotify release; /* frees `data`, decoded or not, on any thread; may be NULL */
    /* NULL, or an object of the positions that hold once this batch has taken effect. A null value
     * removes its key. It shares no value with the caller. */
    json_t *positions;
    bool live;     /* queries should see it at once; leave it false for a backlog */
    bool archival; /* its stories may be in any order of time, and may wait to be sorted */
} SourceBatch;

/* Frees the data and the positions of a batch that no writer has accepted. */
void source_batch_clear(SourceBatch *batch);

typedef struct Writer Writer;

/* Returns a writer into one data directory. The window outlives it. For a cluster's, see
 * cluster_writer_new. */
Writer *window_writer_new(Window *window);

/* Batches that were not yet durable may or may not take effect. */
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/* Returns a new object of the saved positions of all sources, by key. No record before one of them
 * needs to be submitted again. Call it before the first batch. */
json_t *writer_positions(Writer *writer, GError **error);

/* Takes the batch's data and positions if the answer is WINDOW_ACCEPTED. After WINDOW_BUSY, offer
 * the batch again. */
WindowAnswer writer_submit(Writer *writer, const SourceBatch *batch, int64_t timeout,
                           GError **error);

/* A writer may hold back batches that are not live, to sort them or to fill a delivery. This sends
 * them on their way. After WINDOW_BUSY, call it again. */
WindowAnswer writer_flush(Writer *writer, int64_t timeout, GError **error);

/* Waits until manifests cover every batch that is not held back, with its positions. */
bool writer_wait_durable(Writer *writer, GError **error);

/* Returns what has become of this writer's records so far. */
WindowCounts writer_counts(Writer *writer);

/* An implementation of Writer has this struct as its first member. */
struct Writer {
    const struct WriterMethods *methods;
};

typedef struct WriterMethods {
    json_t *(*positions)(Writer *writer, GError **error);
    WindowAnswer (*submit)(Writer *writer, const SourceBatch *batch, int64_t timeout,
                           GError **error);
    WindowAnswer (*flush)(Writer *writer, int64_t timeout, GError **error);
    bool (*wait_durable)(Writer *writer, GError **error);
    WindowCounts (*counts)(Writer *writer);
    void (*free)(Writer *writer);
} WriterMethods;

/* Passes what a decoder finds to a batch's output, and tells each record and reject where it came
 * from. */
typedef struct {
    const RecordOutput *output;
    const char *origin; /* an origin is this followed by `number`: "news[3]@" and 17 */
    uint64_t number;    /* set it before each message */
    /* Names the ordered stream that the records are part of (RecordVersion). If it is left 0, the
     * stream is named by `origin`, which suits a Kafka partition. */
    uint64_t stream;
} RecordForwarder;

/* The sink borrows `forwarder`. */
RecordSink record_forwarder_sink(RecordForwarder *forwarder);

/* Submits one live message of any size, such as the body of a request. `origin` names it in
 * rejects. */
bool source_ingest_message(Writer *writer, InputFormat *input_format, Slice message,
                           const char *origin, GError **error);
