#include "index/query/support/form_tables.h"

enum {
    /* Tables that are not in use are dropped past this size. */
    KEPT_BYTES_MAX = 16 << 20,
    /* A caller may be using a table for each purpose. */
    TABLES_IN_USE = 2,
};

static void drop(RememberedForms *table)
{
    buffer_clear(&table->entries);
    reservation_clear(&table->reservation);
}

static void drop_surplus(RememberedForms *tables)
{
    size_t bytes = 0;
    for (size_t i = TABLES_IN_USE; i < FORM_TABLES_MAX; i++) {
        bytes += tables[i].reservation.bytes;
        if (bytes > KEPT_BYTES_MAX)
            drop(&tables[i]);
    }
}

void *form_tables_get(FormTables *all, const Segment *segment, FormTablePurpose purpose,
                      size_t entry_size)
{
    if (!all->tables)
        all->tables = g_new0(RememberedForms, FORM_TABLES_MAX);
    RememberedForms *tables = all->tables;
    uint64_t fingerprint = segment_fingerprint(segment);
    size_t place = 0;
    while (place + 1 < FORM_TABLES_MAX &&
           (tables[place].fingerprint != fingerprint || tables[place].purpose != purpose))
        place++;
    RememberedForms table = tables[place];
    if (!table.entries.data || table.fingerprint != fingerprint || table.purpose != purpose) {
        drop(&table);
        size_t bytes = (segment_info(segment)->forms + (size_t)1) * entry_size;
        table = (RememberedForms){.fingerprint = fingerprint, .purpose = purpose};
        /* An entry is read before it is written. A page that the kernel had yet to supply would so
         * fault twice, and the second time interrupt all other threads. */
        buffer_append_zeros(&table.entries, bytes);
        table.reservation.bytes = table.entries.capacity;
        /* As for an arena, a refusal ends the evaluation at its next check. */
        resource_tracker_take(table.reservation.bytes);
    }
    memmove(tables + 1, tables, place * sizeof *tables);
    tables[0] = table;
    drop_surplus(tables);
    return table.entries.data;
}

void form_tables_clear(FormTables *all)
{
    for (size_t i = 0; all->tables && i < FORM_TABLES_MAX; i++)
        drop(&all->tables[i]);
    g_clear_pointer(&all->tables, g_free);
}
