#include "api/commands/load_summary.h"

const RowColumn load_summary_columns[] = {
    {"read", CELL_INTEGER, "Records in all"},
    {"added", CELL_INTEGER, "New stories"},
    {"replaced", CELL_INTEGER, "New versions of stories"},
    {"unchanged", CELL_INTEGER, "Repeats, and withdrawals that found no story"},
    {"deleted", CELL_INTEGER, "Stories withdrawn"},
    {"rejected", CELL_INTEGER, "Records that could not be understood; they are in DATA/rejected/"},
    {"outdated", CELL_INTEGER, "Records that differed from the stored version, and lost to it"},
    {"conflicts", CELL_INTEGER,
     "New stories that share a key with an unrelated one; both are kept"},
    {0},
};

bool load_summary_write(Call *call, bool done, const WindowCounts *summary, GError **error)
{
    const uint64_t counts[] = {summary->read,      summary->added,    summary->replaced,
                               summary->unchanged, summary->deleted,  summary->rejected,
                               summary->outdated,  summary->conflicts};
    rows_progress(call->rows, "");
    g_autofree char *outdated = window_counts_explain_outdated(summary);
    g_autofree char *conflict = window_counts_explain_conflict(summary);
    if (outdated)
        rows_note(call->rows, "%s", outdated);
    if (conflict)
        rows_note(call->rows, "%s", conflict);
    if (!done) {
        if (summary->read)
            rows_note(call->rows, "%" G_GUINT64_FORMAT " records were read before this failure",
                      summary->read);
        return false;
    }
    call->rejected = summary->rejected > 0;
    rows_add_columns(call->rows, load_summary_columns);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        rows_integer(call->rows, (int64_t)counts[i]);
    return rows_end_row(call->rows, error);
}

void load_summary_add(WindowCounts *summary, const json_t *row)
{
    uint64_t *const counts[] = {&summary->read,      &summary->added,    &summary->replaced,
                                &summary->unchanged, &summary->deleted,  &summary->rejected,
                                &summary->outdated,  &summary->conflicts};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        *counts[i] +=
            (uint64_t)json_integer_value(json_object_get(row, load_summary_columns[i].name));
}
