/* The temporary file behind a spool: records, grouped by month within each batch. Counted. Workers
 * add to it at the same time, and later read it at the same time. */
#pragma once

#include "window/window.h"

typedef struct Spill Spill;

/* The file has no name, and is made in `directory` on first use. */
Spill *spill_new(const char *directory);
Spill *spill_ref(Spill *spill);
void spill_unref(Spill *spill);

/* One batch's records. Zero it to begin; spill_add empties it for use again. */
typedef struct {
    Buffer records;
    Buffer entries; /* of SortEntry: each record's month and offset */
    Buffer spare;
} SpillBlock;

void spill_block_add(SpillBlock *block, const Record *record, int64_t month);
void spill_block_clear(SpillBlock *block);

/* `order` is the batch's place in its source. What the disk refuses stays in memory. */
void spill_add(Spill *spill, SpillBlock *block, uint64_t order);

/* Whether it has reached `bytes`; and whether the disk has refused a block. */
bool spill_has_reached(Spill *spill, uint64_t bytes);
bool spill_was_refused(Spill *spill);

/* A range of its pieces, which are in order of month and then of arrival. */
typedef struct {
    size_t begin;
    size_t end;
    size_t bytes;
} SpillRun;

/* Once all blocks are added: the run of one month, or of about `bytes` of it, that starts at piece
 * `begin`. It is empty at the end. The first call sorts the pieces. */
SpillRun spill_run_at(Spill *spill, size_t begin, size_t bytes);

bool spill_emit(Spill *spill, SpillRun run, WindowOutput *output, GError **error);
