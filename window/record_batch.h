/* Decoded records and rejects in binary form, so that they can wait in Kafka or in a file, or go to
 * another node, without being decoded again. docs/format-store.md has the bytes.
 *
 * Each record or reject is one entry. Within a process, entries are kept end to end with no header,
 * so they can be joined and cut freely. Entries that leave the process are packed into a record
 * batch, whose header gives their version. Batches wait in Kafka across an upgrade, so every later
 * release must read every version. */
#pragma once

#include "window/window.h"

/* Version 1 had no header, and its entries end their fixed part with the weight. */
enum {
    RECORD_BATCH_VERSION = 2
};

/* Each appends one entry of the current version. */
void record_entries_add_record(Buffer *entries, const Record *record);
void record_entries_add_reject(Buffer *entries, const Reject *reject);

/* Returns the first of this process's own entries: at least one, if there is any, and as many more
 * as fit in `bytes`. */
Slice record_entries_prefix(Slice entries, size_t bytes);

/* Takes record_entries_prefix off `entries`, and appends it to `packed` as one batch. */
void record_batch_pack(Slice *entries, size_t bytes, Buffer *packed);

/* Entries that are known to be well formed. They are borrowed. */
typedef struct {
    uint32_t version;
    Slice entries;
} RecordBatch;

/* Checks a batch that came from elsewhere. Fails with ERROR_FAILED if it is malformed or of a newer
 * version, and says which. */
bool record_batch_open(Slice packed, RecordBatch *batch, GError **error);

/* Hands the records and rejects to `output`, in order. */
void record_batch_emit(RecordBatch batch, const RecordOutput *output);

/* Copies the entries into a batch that window_submit takes. */
WindowBatch record_batch_to_window_batch(RecordBatch batch);
