#include "window/sort_file.h"

#include "base/error.h"
#include "base/sort.h"
#include "index/store/disk.h"
#include "base/threads.h"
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

struct Spill {
    atomic_size_t references;
    char *directory;
    pthread_mutex_t lock;
    DiskScratch *file;
    uint64_t length;
    Buffer pieces;
    bool sorted;
    GPtrArray *kept; /* blocks that the disk refused */
};

Spill *spill_new(const char *directory)
{
    Spill *spill = g_new(Spill, 1);
    *spill = (Spill){
        .references = 1,
        .directory = g_strdup(directory),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .kept = g_ptr_array_new_with_free_func(g_free),
    };
    return spill;
}

Spill *spill_ref(Spill *spill)
{
    atomic_fetch_add(&spill->references, 1);
    return spill;
}

void spill_unref(Spill *spill)
{
    if (atomic_fetch_sub(&spill->references, 1) > 1)
        return;
    g_clear_pointer(&spill->file, disk_scratch_free);
    buffer_clear(&spill->pieces);
    g_ptr_array_unref(spill->kept);
    g_free(spill->directory);
    g_free(spill);
}

void spill_block_add(SpillBlock *block, const Record *record, int64_t month)
{
    SortEntry entry = {(uint64_t)month - (uint64_t)INT64_MIN, (uint32_t)block->records.length};
    BUFFER_PUSH(&block->entries, SortEntry, entry);
    parcel_add_record(&block->records, record);
}

void spill_block_clear(SpillBlock *block)
{
    buffer_clear(&block->records);
    buffer_clear(&block->entries);
    buffer_clear(&block->spare);
}

/* Copies the records to `spare` month by month, and appends a piece for each month. */
static void group_by_month(SpillBlock *block, uint64_t order, Buffer *pieces)
{
    sort_entries(&block->entries, &block->spare);
    block->spare.length = 0;
    Piece *piece = NULL;
    for (size_t i = 0; i < BUFFER_COUNT(&block->entries, SortEntry); i++) {
        SortEntry entry = BUFFER_ITEMS(&block->entries, SortEntry)[i];
        Slice rest = {block->records.data + entry.item, block->records.length - entry.item};
        Slice packed = parcel_start(rest, 0);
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
static DiskScratch *reserve(Spill *spill, size_t length, uint64_t *offset)
{
    GUARD(&spill->lock);
    if (!spill->file)
        spill->file = disk_scratch_new(spill->directory, NULL);
    *offset = spill->length;
    spill->length += length;
    return spill->file;
}

void spill_add(Spill *spill, SpillBlock *block, uint64_t order)
{
    if (block->entries.length == 0)
        return;
    g_auto(Buffer) pieces = {0};
    group_by_month(block, order, &pieces);
    Slice bytes = {block->spare.data, block->spare.length};
    uint64_t offset;
    DiskScratch *file = reserve(spill, bytes.length, &offset);
    bool written = file && disk_scratch_write(file, offset, bytes, NULL);
    char *kept = written ? NULL : g_memdup2(bytes.data, bytes.length);
    for (size_t i = 0; i < BUFFER_COUNT(&pieces, Piece); i++) {
        Piece *piece = &BUFFER_ITEMS(&pieces, Piece)[i];
        piece->checksum = XXH3_64bits(bytes.data + piece->offset, piece->length);
        piece->kept = kept ? kept + piece->offset : NULL;
        piece->offset += offset;
    }
    GUARD(&spill->lock);
    buffer_append(&spill->pieces, pieces.data, pieces.length);
    if (kept)
        g_ptr_array_add(spill->kept, kept);
}

bool spill_has_reached(Spill *spill, uint64_t bytes)
{
    GUARD(&spill->lock);
    /* The pieces of an archive that spans thousands of months would otherwise fill memory. */
    enum {
        FILE_BYTES_PER_PIECE_BYTE = 64
    };
    return MAX(spill->length, spill->pieces.length * FILE_BYTES_PER_PIECE_BYTE) >= bytes;
}

bool spill_was_refused(Spill *spill)
{
    GUARD(&spill->lock);
    return spill->kept->len > 0;
}

static int compare_pieces(const void *a, const void *b)
{
    const Piece *first = a;
    const Piece *second = b;
    if (first->month != second->month)
        return first->month < second->month ? -1 : 1;
    return (first->order > second->order) - (first->order < second->order);
}

SpillRun spill_run_at(Spill *spill, size_t begin, size_t bytes)
{
    Piece *pieces = BUFFER_ITEMS(&spill->pieces, Piece);
    size_t count = BUFFER_COUNT(&spill->pieces, Piece);
    if (!spill->sorted && count)
        qsort(pieces, count, sizeof *pieces, compare_pieces);
    spill->sorted = true;
    SpillRun run = {begin, begin, 0};
    while (run.end < count && pieces[run.end].month == pieces[begin].month && run.bytes < bytes)
        run.bytes += pieces[run.end++].length;
    return run;
}

bool spill_emit(Spill *spill, SpillRun run, WindowOutput *output, GError **error)
{
    g_auto(Buffer) buffer = {0};
    for (size_t i = run.begin; i < run.end; i++) {
        const Piece *piece = &BUFFER_ITEMS(&spill->pieces, Piece)[i];
        char *bytes = buffer_reserve(&buffer, piece->length);
        if (piece->kept)
            memcpy(bytes, piece->kept, piece->length);
        else if (!disk_scratch_read(spill->file, piece->offset, bytes, piece->length, error))
            return false;
        if (XXH3_64bits(bytes, piece->length) != piece->checksum) {
            g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                        "a temporary file in %s does not hold what was written to it",
                        spill->directory);
            return false;
        }
        parcel_emit((Slice){bytes, piece->length}, output);
    }
    return true;
}
