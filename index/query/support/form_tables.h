/* Remembers what has been worked out about the forms of the last few segments. A command that
 * evaluates many selections, as `digest` and `spikes` do, then examines each form once. */
#pragma once

#include "base/buffer.h"
#include "index/query/resource_tracker.h"
#include "index/segment/segment.h"

typedef enum {
    FORM_TABLE_TERM_HASHES,
    FORM_TABLE_FEATURES,
} FormTablePurpose;

enum {
    /* A day and the week before it seldom lie in more than eight segments. */
    FORM_TABLES_MAX = 16
};

typedef struct {
    uint64_t fingerprint;
    FormTablePurpose purpose;
    Buffer entries;
    Reservation reservation;
} RememberedForms;

/* It is ready to use when it is zeroed. */
typedef struct {
    RememberedForms *tables; /* FORM_TABLES_MAX of them, the most recently used first; or NULL */
} FormTables;

/* Returns an array with `entry_size` bytes for each of the segment's forms, which are zero at
 * first. It stays valid until this is called for another segment. */
void *form_tables_get(FormTables *all, const Segment *segment, FormTablePurpose purpose,
                      size_t entry_size);

void form_tables_clear(FormTables *all);
