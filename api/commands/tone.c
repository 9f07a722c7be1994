#include "api/commands/catalog.h"
#include "api/options/storage.h"
#include "base/error.h"
#include "index/limits.h"
#include "sink/render/paint.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

static const RowColumn columns[] = {
    {"score", CELL_NUMBER, "From -1 to 1; null for a language that it cannot judge"},
    {"label", CELL_TEXT, "neg, neu or pos; null likewise"},
    {"text", CELL_TEXT, "The line"},
    {0},
};

typedef struct {
    Call *call;
    const ToneModel *model;
    const ReplayInput *input;
    size_t number; /* the number of the last line read */
    Buffer line;   /* the current line, cut off once it is known to be too long */
} Scoring;

/* A line that cannot be read still has its row, so that rows and lines stay in step. */
static bool score_line(Scoring *scoring, GError **error)
{
    Rows *rows = scoring->call->rows;
    Slice text = text_of(&scoring->line);
    scoring->line.length = 0;
    scoring->number++;
    text.length -= text.length && text.data[text.length - 1] == '\r';
    const char *fault = text.length > LIMIT_RECORD_BYTES ? "is longer than a record may be"
                        : !g_utf8_validate_len(text.data, text.length, NULL) ? "is not UTF-8 text"
                                                                             : NULL;
    if (fault) {
        g_warning("%s:%zu %s, so it has no score", scoring->input->name, scoring->number, fault);
        scoring->call->rejected = true;
    }
    double tone = fault ? NAN : tone_of_text(scoring->model, text);
    rows_number(rows, tone);
    rows_string(rows, tone_label(tone));
    rows_text(rows, fault ? slice_of("") : text);
    return rows_end_row(rows, error);
}

static bool score_block(Scoring *scoring, Slice block, GError **error)
{
    while (block.length) {
        const char *end = memchr(block.data, '\n', block.length);
        size_t length = end ? (size_t)(end - block.data) : block.length;
        if (scoring->line.length <= LIMIT_RECORD_BYTES + 1)
            buffer_append(&scoring->line, block.data, length);
        if (!end)
            break;
        if (!score_line(scoring, error))
            return false;
        block = (Slice){end + 1, block.length - length - 1};
    }
    /* Flush now, since a program may write one line and wait for its score. */
    return rows_flush(scoring->call->rows, error);
}

static bool score_input(Scoring *scoring, GError **error)
{
    g_autofree char *block = g_malloc(READ_BYTES);
    for (;;) {
        ssize_t size = read(scoring->input->descriptor, block, READ_BYTES);
        if (size == 0)
            return scoring->line.length == 0 || score_line(scoring, error);
        if (size < 0 && errno != EINTR)
            return FAIL(error, ERROR_FAILED, "cannot read %s: %s", scoring->input->name,
                        g_strerror(errno));
        if (size > 0 && !score_block(scoring, (Slice){block, (size_t)size}, error))
            return false;
    }
}

static bool tone(Call *call, GError **error)
{
    g_autoptr(ToneModel) model = tone_model_new(arguments_list(call->arguments, "lexicon"), error);
    if (!model)
        return false;
    rows_add_columns(call->rows, columns);
    GError *failure = NULL;
    ReplayInput input;
    while (!failure && call->inputs->next(call->inputs->context, &input, &failure)) {
        Scoring scoring = {.call = call, .model = model, .input = &input};
        score_input(&scoring, &failure);
        buffer_clear(&scoring.line);
        replay_input_clear(&input);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static const Parameter parameters[] = {
    {PARAMETER("file", PATH, "FILE", "By default, standard input"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED | PARAMETER_LOCAL},
    LEXICON_PARAMETER,
    {0},
};

const Command tone_command = {
    .name = "tone",
    .summary = "A score and a label for each line of standard input",
    .groups = PARAMETER_GROUPS(parameters),
    .columns = columns,
    .examples = EXAMPLES({"tone --format csv < headlines.txt", "Score a list of headlines"}),
    .flags = COMMAND_INPUT,
    .handler = tone,
};
