#include "api/command/command.h"

#include "base/error.h"
#include "monitor/monitor.h"
#include "sink/render/paint.h"
#include "sink/render/visible.h"

enum {
    SHOWN_AROUND_FAULT = 36, /* characters of a query on either side of the caret */
};

const Command *command_find(const Command *const *commands, const char *name)
{
    for (; *commands; commands++)
        if (strcmp((*commands)->name, name) == 0)
            return *commands;
    return NULL;
}

RowStyle command_style(const Arguments *arguments)
{
    int format = arguments_choice(arguments, "format");
    bool for_excel =
        format >= 0 && g_ascii_strcasecmp(arguments_text(arguments, "format"), "excel") == 0;
    if (for_excel)
        format = FORMAT_CSV;
    return (RowStyle){
        .format = format < 0 || format > FORMAT_TSV ? arguments_command(arguments)->format
                                                    : (RowFormat)format,
        .colour = g_ascii_strcasecmp(arguments_text(arguments, "color"), "always") == 0,
        .width = (int)arguments_integer(arguments, "width"),
        .for_excel = for_excel,
    };
}

bool call_run(Call *call, GError **error)
{
    return arguments_command(call->arguments)->handler(call, error) &&
           rows_finish(call->rows, error);
}

void call_publish(const Call *call)
{
    g_autoptr(GError) cause = NULL;
    if (!monitor_publish(call->monitor, &cause))
        rows_note(call->rows, "%s", cause->message);
}

ExitStatus call_status(const Call *call, const GError *error)
{
    if (error)
        return g_error_matches(error, TIDINGS_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILED;
    return call->rejected ? EXIT_REJECTED : EXIT_DONE;
}

char *call_describe_failure(const Call *call, const GError *error)
{
    if (!call->fault.text)
        return g_strdup(error->message);
    g_autofree char *query = g_utf8_make_valid(call->fault.text, -1);
    glong length = g_utf8_strlen(query, -1);
    glong fault = CLAMP((glong)call->fault.column - 1, 0, length);
    glong first = MAX(fault - SHOWN_AROUND_FAULT, 0);
    glong last = MIN(fault + SHOWN_AROUND_FAULT, length);
    g_autofree char *before = g_utf8_substring(query, first, fault);
    g_autofree char *after = g_utf8_substring(query, fault, last);

    g_auto(Buffer) line = {0};
    text_append(&line, first ? "…" : "");
    visible_append(slice_of(before), SPACING_FLATTEN, &line);
    int indent = (int)visible_width(text_of(&line));
    visible_append(slice_of(after), SPACING_FLATTEN, &line);
    text_append(&line, last < length ? "…" : "");
    bool in_where = strcmp(call->fault.parameter, "where") == 0;
    return g_strdup_printf("in %s, %s\n  %.*s\n  %*s^", in_where ? "--where" : "the query",
                           error->message, (int)line.length, line.data, indent, "");
}
