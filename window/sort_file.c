#include "window/sort_file.h"

#include "base/error.h"
#include "base/sort.h"
#include "base/threads.h"
#include "index/store/disk.h"
#include "window/record_batch.h"

#include <stdatomic.h>
#include <xxhash.h>

/* One month's records of one batch. */
typedef struct {
    uint64_t month; /* as a sort key */
    uint64_t order;
    uint64_t offset;
    size_t length;
    uint64_t checksum;
    const char *kept; /* NULL if its block is in the file */
} Piece;

struct SortFile {
    atomic_size_t references;
    char *directory;
    pthread_mutex_t lock;
    DiskScratch *file;
    uint64_t length;
    Buffer pieces;
    bool sorted;
    GPtrArray *kept; /* blocks that the disk refused */
};

SortFile *sort_file_new(const char *directory)
{
    SortFile *sort_file = g_new(SortFile, 1);
    *sort_file = (SortFile){
        .references = 1,
        .directory = g_strdup(directory),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .kept = g_ptr_array_new_with_free_func(g_free),
    };
    return sort_file;
}

SortFile *sort_file_ref(SortFile *sort_file)
{
    atomic_fetch_add(&sort_file->references, 1);
    return sort_file;
}

void sort_file_unref(SortFile *sort_file)
{
    if (atomic_fetch_sub(&sort_file->references, 1) > 1)
        return;
    g_clear_pointer(&sort_file->file, disk_scratch_free);
    buffer_clear(&sort_file->pieces);
    g_ptr_array_unref(sort_file->kept);
    g_free(sort_file->directory);
    g_free(sort_file);
}

void sort_block_add(SortBlock *block, const Record *record, int64_t month)
{
    SortEntry entry = {(uint64_t)month - (uint64_t)INT64_MIN, (uint32_t)block->records.length};
    BUFFER_PUSH(&block->entries, SortEntry, entry);
    record_entries_add_record(&block->records, record);
}

void sort_block_clear(SortBlock *block)
{
    buffer_clear(&block->records);
    buffer_clear(&block->entries);
    buffer_clear(&block->spare);
}

/* Copies the records to `spare` month by month, and appends a piece for each month. */
static void group_by_month(SortBlock *block, uint64_t order, Buffer *pieces)
{
    sort_entries(&block->entries, &block->spare);
    block->spare.length = 0;
    Piece *piece = NULL;
    for (size_t i = 0; i < BUFFER_COUNT(&block->entries, SortEntry); i++) {
        SortEntry entry = BUFFER_ITEMS(&block->entries, SortEntry)[i];
        Slice rest = {block->records.data + entry.item, block->records.length - entry.item};
        Slice packed = record_entries_prefix(rest, 0);
        if (!piece || piece->month != entry.key) {
            piece = buffer_extend(pieces, sizeof *piece);
            *piece = (Piece){.month = entry.key, .order = order, .offset = block->spare.length};
        }
        piece->length += packed.length;
        buffer_append(&block->spare, packed.data, packed.length);
    }
    block->records.length = block->entries.length = 0;
}

/* Returns the file, or NULL if there can be none. */
static DiskScratch *reserve(SortFile *sort_file, size_t length, uint64_t *offset)
{
    LOCK_GUARD(&sort_file->lock);
    if (!sort_file->file)
        sort_file->file = disk_scratch_new(sort_file->directory, NULL);
    *offset = sort_file->length;
    sort_file->length += length;
    return sort_file->file;
}

void sort_file_add(SortFile *sort_file, SortBlock *block, uint64_t order)
{
    if (block->entries.length == 0)
        return;
    g_auto(Buffer) pieces = {0};
    group_by_month(block, order, &pieces);
    Slice bytes = {block->spare.data, block->spare.length};
    uint64_t offset;
    DiskScratch *file = reserve(sort_file, bytes.length, &offset);
    bool written = file && disk_scratch_write(file, offset, bytes, NULL);
    char *kept = written ? NULL : g_memdup2(bytes.data, bytes.length);
    for (size_t i = 0; i < BUFFER_COUNT(&pieces, Piece); i++) {
        Piece *piece = &BUFFER_ITEMS(&pieces, Piece)[i];
        piece->checksum = XXH3_64bits(bytes.data + piece->offset, piece->length);
        piece->kept = kept ? kept + piece->offset : NULL;
        piece->offset += offset;
    }
    LOCK_GUARD(&sort_file->lock);
    buffer_append(&sort_file->pieces, pieces.data, pieces.length);
    if (kept)
        g_ptr_array_add(sort_file->kept, kept);
}

bool sort_file_has_reached(SortFile *sort_file, uint64_t bytes)
{
    LOCK_GUARD(&sort_file->lock);
    /* The pieces of an archive that spans thousands of months would otherwise fill memory. */
    enum {
        FILE_BYTES_PER_PIECE_BYTE = 64
    };
    return MAX(sort_file->length, sort_file->pieces.length * FILE_BYTES_PER_PIECE_BYTE) >= bytes;
}

bool sort_file_was_refused(SortFile *sort_file)
{
    LOCK_GUARD(&sort_file->lock);
    return sort_file->kept->len > 0;
}

static int compare_pieces(const void *a, const void *b)
{
    const Piece *first = a;
    const Piece *second = b;
    if (first->month != second->month)
        return first->month < second->month ? -1 : 1;
    return (first->order > second->order) - (first->order < second->order);
}

SortRun sort_file_run_at(SortFile *sort_file, size_t begin, size_t bytes)
{
    Piece *pieces = BUFFER_ITEMS(&sort_file->pieces, Piece);
    size_t count = BUFFER_COUNT(&sort_file->pieces, Piece);
    if (!sort_file->sorted && count)
        qsort(pieces, count, sizeof *pieces, compare_pieces);
    sort_file->sorted = true;
    SortRun run = {begin, begin, 0};
    while (run.end < count && pieces[run.end].month == pieces[begin].month && run.bytes < bytes)
        run.bytes += pieces[run.end++].length;
    return run;
}

bool sort_file_emit(SortFile *sort_file, SortRun run, WindowOutput *output, GError **error)
{
    g_auto(Buffer) buffer = {0};
    RecordOutput records = window_record_output(output);
    for (size_t i = run.begin; i < run.end; i++) {
        const Piece *piece = &BUFFER_ITEMS(&sort_file->pieces, Piece)[i];
        char *bytes = buffer_reserve(&buffer, piece->length);
        if (piece->kept)
            memcpy(bytes, piece->kept, piece->length);
        else if (!disk_scratch_read(sort_file->file, piece->offset, bytes, piece->length, error))
            return false;
        if (XXH3_64bits(bytes, piece->length) != piece->checksum) {
            g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                        "a temporary file in %s does not hold what was written to it",
                        sort_file->directory);
            return false;
        }
        record_batch_emit((RecordBatch){RECORD_BATCH_VERSION, {bytes, piece->length}}, &records);
    }
    return true;
}
