#include "api/commands/share_cells.h"

#include "api/command/values.h"

void share_add_columns(Rows *rows, bool tone)
{
    rows_add_columns(rows, (const RowColumn[]){SHARE_COLUMNS, {0}});
    if (tone)
        rows_add_columns(rows, (const RowColumn[]){TONE_COLUMNS, {0}});
}

void share_write_cells(Rows *rows, int64_t hits, int64_t total, const ToneSum *tone)
{
    rows_integer(rows, hits);
    rows_integer(rows, total);
    rows_number(rows, share_of(hits, total));
    if (tone) {
        rows_number(rows, tone_of(tone->sum, tone->scored));
        rows_integer(rows, tone->negative);
        rows_integer(rows, tone->positive);
        rows_integer(rows, tone->scored);
    }
}
