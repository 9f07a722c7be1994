#include "api/commands/progress.h"

enum {
    BAR_CELLS = 20,
    PERCENT = 100,
    SECONDS_A_MINUTE = 60,
};

static void append_bar(GString *line, const ReplayProgress *progress)
{
    double done = MIN((double)progress->bytes / (double)progress->total_bytes, 1);
    for (int cell = 0; cell < BAR_CELLS; cell++)
        g_string_append(line, cell < (int)(done * BAR_CELLS) ? "█" : "░");
    g_string_append_printf(line, " %3d%%  ", (int)(done * PERCENT));
}

static bool show_progress(void *context, const ReplayProgress *progress)
{
    const Call *call = context;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *amount = g_format_size(progress->bytes);
    g_autofree char *rate = g_format_size((guint64)progress->bytes_per_second);
    if (progress->total_bytes)
        append_bar(line, progress);
    g_string_append_printf(line, "%s  %s/s  %" G_GUINT64_FORMAT " records", amount, rate,
                           progress->records);
    if (progress->seconds_left >= 0 && progress->seconds_left < G_MAXINT) {
        int seconds = (int)progress->seconds_left;
        g_string_append_printf(line, "  %d:%02d left", seconds / SECONDS_A_MINUTE,
                               seconds % SECONDS_A_MINUTE);
    }
    return rows_progress(call->rows, line->str) &&
           !(call->cancelled && atomic_load(call->cancelled));
}

static void show_note(void *context, const char *text)
{
    rows_note(((const Call *)context)->rows, "%s", text);
}

ReplayObserver progress_observer(Call *call)
{
    return (ReplayObserver){show_progress, show_note, call};
}
