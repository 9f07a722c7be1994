#include "window/record_batch.h"

#include "index/limits.h"

typedef enum {
    ENTRY_RECORD = 1, /* title, body, URL, frame, then each label's name and value */
    ENTRY_REJECT = 2, /* kind, reason and origin, each with its NUL, then the record */
} EntryKind;

enum {
    FIXED_TEXTS = 4,
    MOST_TEXTS = FIXED_TEXTS + 2 * LIMIT_RECORD_LABELS,
};

/* Its texts follow, each after its length in 32 bits. */
typedef struct {
    uint32_t size; /* of the whole entry */
    uint16_t texts;
    uint8_t kind;
    uint8_t flags;
    int64_t time;
    int64_t updated;
    Identity identity;
    uint64_t content;
    uint64_t weight;
} Entry;

static void append_entry(Buffer *record_batch, Entry entry, const Slice *texts)
{
    entry.size = sizeof entry;
    for (size_t i = 0; i < entry.texts; i++)
        entry.size += (uint32_t)(sizeof(uint32_t) + texts[i].length);
    char *next = mempcpy(buffer_extend(record_batch, entry.size), &entry, sizeof entry);
    for (size_t i = 0; i < entry.texts; i++) {
        next = mempcpy(next, &(uint32_t){(uint32_t)texts[i].length}, sizeof(uint32_t));
        if (texts[i].length)
            next = mempcpy(next, texts[i].data, texts[i].length);
    }
}

void record_batch_add_record(Buffer *record_batch, const Record *record)
{
    Slice texts[MOST_TEXTS];
    uint16_t count = 0;
    texts[count++] = record->title;
    texts[count++] = record->body;
    texts[count++] = record->url;
    texts[count++] = record->frame;
    for (size_t i = 0; i < record->label_count; i++) {
        texts[count++] = record->labels[i].name;
        texts[count++] = record->labels[i].value;
    }
    Entry entry = {
        .texts = count,
        .kind = ENTRY_RECORD,
        .flags = record->version.flags,
        .time = record->time,
        .updated = record->version.updated,
        .identity = record->version.identity,
        .content = record->version.content,
        .weight = record->weight,
    };
    append_entry(record_batch, entry, texts);
}

static Slice with_terminator(const char *text)
{
    return (Slice){text, strlen(text) + 1};
}

void record_batch_add_reject(Buffer *record_batch, const Reject *reject)
{
    const Slice texts[] = {with_terminator(reject->kind), with_terminator(reject->reason),
                           with_terminator(reject->origin), reject->record};
    append_entry(record_batch, (Entry){.texts = FIXED_TEXTS, .kind = ENTRY_REJECT}, texts);
}

/* Takes the next entry off `rest`. False at the end, or if it is malformed. */
static bool take_entry(Slice *rest, Entry *entry, Slice texts[MOST_TEXTS])
{
    Slice bytes;
    if (!slice_take_copy(rest, entry, sizeof *entry) || entry->size < sizeof *entry ||
        !slice_take(rest, entry->size - sizeof *entry, &bytes) || entry->texts < FIXED_TEXTS ||
        entry->texts > MOST_TEXTS)
        return false;
    for (size_t i = 0; i < entry->texts; i++) {
        uint32_t length = 0;
        if (!slice_take_copy(&bytes, &length, sizeof length) ||
            !slice_take(&bytes, length, &texts[i]))
            return false;
    }
    return true;
}

Slice record_batch_prefix(Slice record_batch, size_t bytes)
{
    size_t length = 0;
    while (length < record_batch.length) {
        uint32_t size = 0;
        memcpy(&size, record_batch.data + length, sizeof size);
        if (length && length + size > bytes)
            break;
        length += size;
    }
    return (Slice){record_batch.data, length};
}

static bool is_terminated(Slice text)
{
    return text.length && !text.data[text.length - 1];
}

bool record_batch_is_valid(Slice record_batch)
{
    Entry entry;
    Slice texts[MOST_TEXTS];
    while (record_batch.length) {
        if (!take_entry(&record_batch, &entry, texts))
            return false;
        bool is_reject = entry.kind == ENTRY_REJECT && is_terminated(texts[0]) &&
                         is_terminated(texts[1]) && is_terminated(texts[2]);
        if (!is_reject && entry.kind != ENTRY_RECORD)
            return false;
    }
    return true;
}

static void emit_record(const Entry *entry, const Slice *texts, WindowOutput *output)
{
    Label labels[LIMIT_RECORD_LABELS];
    Record record = {
        .time = entry->time,
        .version = {entry->identity, entry->content, entry->updated, entry->flags},
        .title = texts[0],
        .body = texts[1],
        .url = texts[2],
        .frame = texts[3],
        .labels = labels,
        .weight = (uint32_t)entry->weight,
    };
    for (size_t i = FIXED_TEXTS; i + 1 < entry->texts; i += 2)
        labels[record.label_count++] = (Label){texts[i], texts[i + 1]};
    window_emit(output, &record);
}

void record_batch_emit(Slice record_batch, WindowOutput *output)
{
    Entry entry;
    Slice texts[MOST_TEXTS];
    while (take_entry(&record_batch, &entry, texts)) {
        if (entry.kind == ENTRY_RECORD)
            emit_record(&entry, texts, output);
        else
            window_reject(output, &(Reject){texts[0].data, texts[1].data, texts[2].data, texts[3]});
    }
}

static void decode_copy(void *copy, WindowOutput *output)
{
    record_batch_emit((Slice){g_bytes_get_data(copy, NULL), g_bytes_get_size(copy)}, output);
}

WindowBatch record_batch_to_window_batch(Slice record_batch)
{
    return (WindowBatch){
        .data = g_bytes_new(record_batch.data, record_batch.length),
        .bytes = record_batch.length,
        .decode = decode_copy,
        .release = (GDestroyNotify)g_bytes_unref,
    };
}

ShardBatches shard_batches_new(size_t shards)
{
    return (ShardBatches){.shards = g_new0(Buffer, shards), .count = shards};
}

void shard_batches_empty(ShardBatches *shard_batches)
{
    for (size_t i = 0; i < shard_batches->count; i++)
        shard_batches->shards[i].length = 0;
    shard_batches->bytes = 0;
}

void shard_batches_clear(ShardBatches *shard_batches)
{
    for (size_t i = 0; i < shard_batches->count; i++)
        buffer_clear(&shard_batches->shards[i]);
    g_free(shard_batches->shards);
}

void shard_batches_add_record(ShardBatches *shard_batches, const Record *record)
{
    /* The high word orders and filters identities within a shard, so it must stay evenly spread. */
    Buffer *record_batch =
        &shard_batches->shards[record->version.identity.low % shard_batches->count];
    size_t before = record_batch->length;
    record_batch_add_record(record_batch, record);
    shard_batches->bytes += record_batch->length - before;
}

void shard_batches_add_reject(ShardBatches *shard_batches, const Reject *reject)
{
    size_t before = shard_batches->shards->length;
    record_batch_add_reject(shard_batches->shards, reject);
    shard_batches->bytes += shard_batches->shards->length - before;
}
