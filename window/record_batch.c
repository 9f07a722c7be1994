#include "window/record_batch.h"

#include "base/error.h"
#include "index/limits.h"
#include "index/segment/column.h"

/* A batch of version 1 starts with the size of its first entry. Read as a size, these bytes would
 * be over a gigabyte, so neither kind of batch can be taken for the other. */
#define MAGIC "TDRB"

#define YEAR_1_MS (-INT64_C(62135596800000))
#define YEAR_10000_MS INT64_C(253402300800000)

typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
} BatchHeader;

typedef enum {
    ENTRY_RECORD = 1, /* title, body, URL, frame, each label's name and value, origin */
    ENTRY_REJECT = 2, /* kind, reason and origin, each with its NUL, then the record */
} EntryKind;

enum {
    FIXED_TEXTS = 4,
    MOST_TEXTS = FIXED_TEXTS + 2 * LIMIT_RECORD_LABELS + 1,
};

/* The fixed part of an entry. Its texts follow, each after its length in 32 bits.
 *
 * To add a field, put it at the end, raise RECORD_BATCH_VERSION and add a row to fixed_bytes. The
 * field then reads as zero in the entries of earlier versions. */
typedef struct {
    uint32_t size; /* of the whole entry */
    uint16_t texts;
    uint8_t kind;
    uint8_t flags; /* the low byte of RecordFlags */
    int64_t time;
    int64_t updated;
    Identity identity;
    uint64_t content;
    uint64_t weight;
    uint64_t alias;
    uint64_t stream;
    uint64_t line;
    uint64_t origin_number;
    uint64_t more_flags; /* the other bytes of RecordFlags */
} Entry;

/* The size of the fixed part, by version. A released row never changes. */
static const size_t fixed_bytes[] = {
    [1] = offsetof(Entry, weight) + sizeof(uint64_t),
    [2] = offsetof(Entry, more_flags) + sizeof(uint64_t),
};
G_STATIC_ASSERT(sizeof(Entry) == offsetof(Entry, more_flags) + sizeof(uint64_t));
G_STATIC_ASSERT(G_N_ELEMENTS(fixed_bytes) == RECORD_BATCH_VERSION + 1);

static void append_entry(Buffer *entries, Entry entry, const Slice *texts)
{
    entry.size = sizeof entry;
    for (size_t i = 0; i < entry.texts; i++)
        entry.size += (uint32_t)(sizeof(uint32_t) + texts[i].length);
    char *next = mempcpy(buffer_extend(entries, entry.size), &entry, sizeof entry);
    for (size_t i = 0; i < entry.texts; i++) {
        next = mempcpy(next, &(uint32_t){(uint32_t)texts[i].length}, sizeof(uint32_t));
        if (texts[i].length)
            next = mempcpy(next, texts[i].data, texts[i].length);
    }
}

static Slice with_terminator(const char *text)
{
    return (Slice){text, strlen(text) + 1};
}

void record_entries_add_record(Buffer *entries, const Record *record)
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
    if (record->origin.name)
        texts[count++] = with_terminator(record->origin.name);
    Entry entry = {
        .texts = count,
        .kind = ENTRY_RECORD,
        .flags = (uint8_t)record->version.flags,
        .time = record->time,
        .updated = record->version.updated,
        .identity = record->version.identity,
        .content = record->version.content,
        .weight = record->weight,
        .alias = record->version.alias,
        .stream = record->version.stream,
        .line = record->version.line,
        .origin_number = record->origin.number,
        .more_flags = record->version.flags >> CHAR_BIT,
    };
    append_entry(entries, entry, texts);
}

void record_entries_add_reject(Buffer *entries, const Reject *reject)
{
    const Slice texts[] = {with_terminator(reject->kind), with_terminator(reject->reason),
                           with_terminator(reject->origin), reject->record};
    append_entry(entries, (Entry){.texts = FIXED_TEXTS, .kind = ENTRY_REJECT}, texts);
}

/* Takes the next entry off `rest`. Returns false at the end, or if the entry is malformed. */
static bool take_entry(RecordBatch *rest, Entry *entry, Slice texts[MOST_TEXTS])
{
    size_t fixed = fixed_bytes[rest->version];
    Slice bytes;
    *entry = (Entry){0};
    if (!slice_take_copy(&rest->entries, entry, fixed) || entry->size < fixed ||
        !slice_take(&rest->entries, entry->size - fixed, &bytes) || entry->texts < FIXED_TEXTS ||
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

Slice record_entries_prefix(Slice entries, size_t bytes)
{
    size_t length = 0;
    while (length < entries.length) {
        uint32_t size = 0;
        memcpy(&size, entries.data + length, sizeof size);
        if (length && length + size > bytes)
            break;
        length += size;
    }
    return (Slice){entries.data, length};
}

void record_batch_pack(Slice *entries, size_t bytes, Buffer *packed)
{
    BatchHeader header = {.version = RECORD_BATCH_VERSION};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    buffer_append(packed, &header, sizeof header);
    Slice taken = record_entries_prefix(*entries, bytes);
    slice_take(entries, taken.length, &taken);
    buffer_append(packed, taken.data, taken.length);
}

static bool is_terminated(Slice text)
{
    return text.length && !text.data[text.length - 1];
}

static bool is_valid_reject(const Slice *texts)
{
    return is_terminated(texts[0]) && is_terminated(texts[1]) && is_terminated(texts[2]) &&
           g_utf8_validate(texts[0].data, -1, NULL);
}

/* Labels come in pairs, so an odd text at the end is the name of the record's origin. */
static const Slice *origin_of(const Entry *entry, const Slice *texts)
{
    return entry->texts % 2 ? &texts[entry->texts - 1] : NULL;
}

/* The segment builder trusts these numbers. The bounds are wide enough for every record that a
 * decoder lets through. */
static bool is_valid_record(const Entry *entry, const Slice *texts)
{
    const Slice *origin = origin_of(entry, texts);
    return entry->time >= YEAR_1_MS && entry->time < YEAR_10000_MS &&
           ((uint64_t)entry->updated | entry->alias | entry->line) >> COLUMN_WIDTH_MAX == 0 &&
           (!origin || is_terminated(*origin));
}

static bool is_well_formed(RecordBatch rest)
{
    Entry entry;
    Slice texts[MOST_TEXTS];
    while (rest.entries.length) {
        if (!take_entry(&rest, &entry, texts))
            return false;
        if (entry.kind == ENTRY_REJECT
                ? !is_valid_reject(texts)
                : entry.kind != ENTRY_RECORD || !is_valid_record(&entry, texts))
            return false;
    }
    return true;
}

bool record_batch_open(Slice packed, RecordBatch *batch, GError **error)
{
    BatchHeader header = {.version = 1};
    if (slice_starts_with(packed, slice_of(MAGIC)) &&
        !slice_take_copy(&packed, &header, sizeof header))
        return FAIL(error, ERROR_FAILED, "the record batch is cut short");
    if (header.version > RECORD_BATCH_VERSION)
        return FAIL(error, ERROR_FAILED,
                    "the record batch is of version %u, and this Tidings reads up to version %d; "
                    "upgrade this node",
                    header.version, RECORD_BATCH_VERSION);
    *batch = (RecordBatch){header.version, packed};
    return (header.version > 0 && is_well_formed(*batch)) ||
           FAIL(error, ERROR_FAILED,
                "the record batch is malformed, or was not written by Tidings");
}

static void emit_record(uint32_t version, const Entry *entry, const Slice *texts,
                        const RecordOutput *output)
{
    const Slice *origin = origin_of(entry, texts);
    uint64_t flags =
        entry->flags | entry->more_flags << CHAR_BIT | (version == 1 ? RECORD_FORMAT1_KEY : 0);
    Label labels[LIMIT_RECORD_LABELS];
    Record record = {
        .time = entry->time,
        .version = {entry->identity, entry->content, entry->updated, (uint16_t)flags, entry->alias,
                    entry->stream, entry->line},
        .title = texts[0],
        .body = texts[1],
        .url = texts[2],
        .frame = texts[3],
        .labels = labels,
        .weight = (uint32_t)entry->weight,
        .origin = {origin ? origin->data : NULL, entry->origin_number},
    };
    for (size_t i = FIXED_TEXTS; i + 1 < entry->texts; i += 2)
        labels[record.label_count++] = (Label){texts[i], texts[i + 1]};
    output->record(output->context, &record);
}

void record_batch_emit(RecordBatch batch, const RecordOutput *output)
{
    Entry entry;
    Slice texts[MOST_TEXTS];
    while (take_entry(&batch, &entry, texts)) {
        if (entry.kind == ENTRY_RECORD)
            emit_record(batch.version, &entry, texts, output);
        else
            output->reject(output->context,
                           &(Reject){texts[0].data, texts[1].data, texts[2].data, texts[3]});
    }
}

typedef struct {
    RecordBatch batch;
    char bytes[]; /* that its entries point to */
} BatchCopy;

static void decode_copy(void *data, WindowOutput *output)
{
    RecordOutput records = window_record_output(output);
    record_batch_emit(((const BatchCopy *)data)->batch, &records);
}

WindowBatch record_batch_to_window_batch(RecordBatch batch)
{
    size_t length = batch.entries.length;
    BatchCopy *copy = g_malloc(sizeof *copy + length);
    copy->batch = (RecordBatch){batch.version, {copy->bytes, length}};
    if (length)
        memcpy(copy->bytes, batch.entries.data, length);
    return (WindowBatch){.data = copy, .bytes = length, .decode = decode_copy, .release = g_free};
}
