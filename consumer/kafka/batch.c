#include "consumer/kafka/batch.h"

#include "base/buffer.h"
#include "consumer/kafka/limits.h"
#include "consumer/reject_streaks.h"

typedef struct {
    InputFormat *input_format;
    const char *topic;
    int64_t offset;
    size_t key_length;
    size_t length;
    int32_t partition;
    bool tombstone;
} Entry;

/* A batch that has reached this size is probably part of a backlog, and will fill up. */
enum {
    FILLING_BYTES = KAFKA_BATCH_BYTES / 16
};

struct KafkaBatch {
    Buffer entries;
    Buffer values; /* each message's key and then its value, end to end */
};

KafkaBatch *kafka_batch_new(void)
{
    return g_new0(KafkaBatch, 1);
}

void kafka_batch_free(KafkaBatch *batch)
{
    buffer_clear(&batch->entries);
    buffer_clear(&batch->values);
    g_free(batch);
}

void kafka_batch_add(KafkaBatch *batch, const KafkaPartition *partition,
                     const rd_kafka_message_t *message)
{
    /* Only a key that is a JSON object, perhaps behind Schema Registry's prefix, is ever used. */
    const char *key = message->key;
    size_t key_length = message->key_len && (*key == '{' || !*key) ? message->key_len : 0;
    BUFFER_PUSH(&batch->entries, Entry,
                (Entry){partition->input_format, partition->cursor.topic, message->offset,
                        key_length, message->len, message->partition,
                        .tombstone = !message->payload});
    /* Reserving all the room at once, with some for the last message, avoids copying. */
    if (batch->values.length >= FILLING_BYTES && batch->values.capacity < KAFKA_BATCH_BYTES)
        buffer_reserve(&batch->values, KAFKA_BATCH_BYTES + FILLING_BYTES - batch->values.length);
    buffer_append(&batch->values, key, key_length);
    buffer_append(&batch->values, message->payload, message->len);
}

size_t kafka_batch_bytes(const KafkaBatch *batch)
{
    return batch->entries.length + batch->values.length;
}

static bool same_partition(const Entry *a, const Entry *b)
{
    return a->topic == b->topic && a->partition == b->partition;
}

/* Decodes the messages from `*value` on that share the partition of `first`, and returns the entry
 * after them. */
static const Entry *decode_run(const Entry *first, const Entry *end, const char **value,
                               const RecordOutput *output)
{
    g_autoptr(Decoder) decoder = decoder_take(first->input_format);
    g_autofree char *origin = g_strdup_printf("%s[%d]@", first->topic, first->partition);
    g_auto(RejectRun) run = {.output = output, .topic = first->topic};
    RecordOutput followed = reject_run_output(&run);
    RecordForwarder forwarder = {.output = &followed, .origin = origin};
    RecordSink sink = record_forwarder_sink(&forwarder);
    const Entry *entry = first;
    for (; entry < end && same_partition(entry, first); entry++) {
        Slice key = {*value, entry->key_length};
        Slice message = {*value + key.length, entry->length};
        *value += key.length + message.length;
        forwarder.number = (uint64_t)entry->offset;
        ingest_keyed_message(decoder, key, entry->tombstone ? NULL : &message, RECORD_STREAMED,
                             &sink);
    }
    return entry;
}

void kafka_batch_decode(const KafkaBatch *batch, const RecordOutput *output)
{
    if (!batch->entries.length)
        return;
    const Entry *entry = BUFFER_ITEMS(&batch->entries, Entry);
    const Entry *end = entry + BUFFER_COUNT(&batch->entries, Entry);
    const char *value = batch->values.data;
    while (entry < end)
        entry = decode_run(entry, end, &value, output);
}

static void decode(void *batch, const RecordOutput *output)
{
    kafka_batch_decode(batch, output);
}

SourceBatch kafka_batch_for_writer(KafkaBatch *batch)
{
    return (SourceBatch){
        .data = batch,
        .bytes = batch->entries.capacity + batch->values.capacity,
        .decode = decode,
        .release = (GDestroyNotify)kafka_batch_free,
    };
}
