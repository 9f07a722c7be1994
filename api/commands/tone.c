#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/options/storage.h"
#include "base/error.h"
#include "index/limits.h"
#include "index/query/tone/target_finder.h"
#include "index/store/lexicons.h"
#include "sink/render/paint.h"

#include <errno.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

static const RowColumn columns[] = {
    {"score", CELL_NUMBER, "From -1 to 1; null for a language that it cannot judge"},
    {"label", CELL_TEXT, "neg, neu or pos; null likewise"},
    {"text", CELL_TEXT, "The line, or what follows its target"},
    {"target", CELL_TEXT, "With --targets: the target"},
    {0},
};

typedef struct {
    Call *call;
    SentenceScorer *scorer;
    TargetFinder *finder; /* NULL without --targets */
    Buffer places;        /* Slice: where the line has its target */
    const ReplayInput *input;
    size_t number; /* the number of the last line read */
    Buffer line;   /* the current line, cut off once it is known to be too long */
} Scoring;

typedef struct {
    Slice target;
    Slice text;
} Line;

/* Splits the line at its first tab, and finds its target. Returns what is wrong with it, or NULL.
 */
static const char *find_target(Scoring *scoring, Line *line)
{
    const char *tab = memchr(line->text.data, '\t', line->text.length);
    if (!tab)
        return "has no tab between its target and its text";
    line->target = (Slice){line->text.data, (size_t)(tab - line->text.data)};
    line->text = (Slice){tab + 1, line->text.length - line->target.length - 1};
    target_finder_find(scoring->finder, line->text, line->target, &scoring->places);
    if (line->target.length && !scoring->places.length)
        return "has a target that is not among the words of its text";
    return NULL;
}

/* A line that cannot be read still has its row, so that rows and lines stay in step. */
static bool score_line(Scoring *scoring, GError **error)
{
    Rows *rows = scoring->call->rows;
    Slice text = text_of(&scoring->line);
    scoring->line.length = scoring->places.length = 0;
    scoring->number++;
    text.length -= text.length && text.data[text.length - 1] == '\r';
    const char *fault = text.length > LIMIT_RECORD_BYTES ? "is longer than a record may be"
                        : !g_utf8_validate_len(text.data, text.length, NULL) ? "is not UTF-8 text"
                                                                             : NULL;
    Line line = {slice_of(""), fault ? slice_of("") : text};
    if (scoring->finder && line.text.length)
        fault = find_target(scoring, &line);
    if (fault) {
        g_warning("%s:%zu %s, so it has no score", scoring->input->name, scoring->number, fault);
        scoring->call->rejected = true;
    }
    int score = fault ? TONE_UNKNOWN
                      : sentence_scorer_score_text(scoring->scorer, line.text,
                                                   BUFFER_ITEMS(&scoring->places, Slice),
                                                   BUFFER_COUNT(&scoring->places, Slice));
    bool is_known = score != TONE_UNKNOWN;
    rows_number(rows, tone_of(score, is_known));
    rows_string(rows, is_known ? tone_label((double)score / TONE_SCALE) : NULL);
    rows_text(rows, line.text);
    if (scoring->finder)
        rows_text(rows, line.target);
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

static ToneModel *load_model(const Arguments *arguments, GError **error)
{
    const char *const *paths = arguments_list(arguments, "lexicon");
    return *paths ? tone_model_new(paths, error)
                  : lexicons_directory_model(arguments_text(arguments, "data"), error);
}

static bool tone(Call *call, GError **error)
{
    g_autoptr(ToneModel) model = load_model(call->arguments, error);
    if (!model)
        return false;
    g_autoptr(SentenceScorer) scorer = sentence_scorer_new(model);
    g_autoptr(TargetFinder) finder =
        arguments_flag(call->arguments, "targets") ? target_finder_new() : NULL;
    for (const RowColumn *column = columns; column->name; column++)
        if (finder || !g_str_equal(column->name, "target"))
            rows_add_column(call->rows, *column);
    GError *failure = NULL;
    ReplayInput input;
    while (!failure && call->inputs->next(call->inputs->context, &input, &failure)) {
        Scoring scoring = {.call = call, .scorer = scorer, .finder = finder, .input = &input};
        score_input(&scoring, &failure);
        buffer_clear(&scoring.line);
        buffer_clear(&scoring.places);
        replay_input_clear(&input);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static const Parameter parameters[] = {
    {PARAMETER("file", PATH, "FILE", "By default, standard input"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED | PARAMETER_LOCAL},
    {PARAMETER("targets", FLAG, NULL, "Each line is a target, a tab and a text that holds it")},
    LEXICON_PARAMETER,
    {PARAMETER("data", PATH, "DIR", "The data directory whose lexicons to use, if it has any"),
     .flags = PARAMETER_LOCAL, .fallback = DEFAULT_DATA_DIRECTORY},
    {0},
};

const Command tone_command = {
    .name = "tone",
    .summary = "A score and a label for each line of standard input",
    .groups = PARAMETER_GROUPS(parameters),
    .columns = columns,
    .examples =
        EXAMPLES({"tone --format csv < headlines.txt", "Score a list of headlines"},
                 {"tone --targets < pairs.tsv", "Say how good each text is for its target"}),
    .flags = COMMAND_INPUT,
    .handler = tone,
};
