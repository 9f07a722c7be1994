/* `lexicon set`, `clear` and `ls`. */
#include "api/commands/catalog.h"
#include "api/options/redis.h"
#include "base/error.h"
#include "index/store/lexicons.h"
#include "index/tone/limits.h"
#include "monitor/lexicons.h"

#include <errno.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

static const RowColumn columns[] = {
    {"name", CELL_TEXT, "The name that its file had"},
    {"bytes", CELL_INTEGER, "Its size"},
    {0},
};

static bool write_lexicons(Rows *rows, const GPtrArray *lexicons, GError **error)
{
    rows_add_columns(rows, columns);
    for (guint i = 0; i < lexicons->len; i++) {
        const Lexicon *lexicon = lexicons->pdata[i];
        rows_string(rows, lexicon->name);
        rows_integer(rows, (int64_t)g_bytes_get_size(lexicon->contents));
        if (!rows_end_row(rows, error))
            return false;
    }
    return true;
}

static bool replace(const Call *call, const GPtrArray *lexicons, GError **error)
{
    if (!monitor_set_lexicons(call->monitor, lexicons, error))
        return false;
    call_publish(call);
    return true;
}

static bool add_input(GPtrArray *lexicons, const ReplayInput *input, GError **error)
{
    g_auto(Buffer) text = {0};
    while (text.length <= LIMIT_LEXICON_BYTES) {
        ssize_t size = TEMP_FAILURE_RETRY(
            read(input->descriptor, buffer_reserve(&text, READ_BYTES), READ_BYTES));
        if (size < 0)
            return FAIL(error, ERROR_FAILED, "cannot read %s: %s", input->name, g_strerror(errno));
        if (size == 0) {
            lexicons_add(lexicons, input->name, (Slice){text.data, text.length});
            return true;
        }
        text.length += (size_t)size;
    }
    return FAIL(error, ERROR_USAGE, "%s is larger than a lexicon may be, which is %d MiB",
                input->name, LIMIT_LEXICON_BYTES >> 20);
}

static bool set(Call *call, GError **error)
{
    g_autoptr(GPtrArray) lexicons = lexicons_new();
    GError *failure = NULL;
    for (ReplayInput input; !failure && call->inputs->next(call->inputs->context, &input, &failure);
         replay_input_clear(&input))
        add_input(lexicons, &input, &failure);
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    g_autoptr(ToneModel) model = lexicons_model(lexicons, error);
    return model && replace(call, lexicons, error) && write_lexicons(call->rows, lexicons, error);
}

static const Parameter file_parameters[] = {
    {PARAMETER("file", PATH, "FILE", "Words and their scores; a later file wins over an earlier"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED | PARAMETER_REPEATED | PARAMETER_LOCAL},
    {0},
};

const Command lexicon_set_command = {
    .name = "lexicon set",
    .summary = "Add your own words, or a language, to the tone model",
    .description = "The files are copied into the data directory, in place of those that it had. "
                   "They apply to all its stories, and the watches' rows in Redis follow.",
    .groups = PARAMETER_GROUPS(file_parameters, redis_parameters),
    .columns = columns,
    .examples = EXAMPLES({"lexicon set words.csv", "Score with these words from now on"}),
    .access = ACCESS_CREATE,
    .flags = COMMAND_INPUT | COMMAND_PRIVATE,
    .handler = set,
};

static bool clear(Call *call, GError **error)
{
    g_autoptr(GPtrArray) none = lexicons_new();
    return replace(call, none, error);
}

const Command lexicon_clear_command = {
    .name = "lexicon clear",
    .summary = "Go back to the built-in tone model",
    .groups = PARAMETER_GROUPS(redis_parameters),
    .examples = EXAMPLES({"lexicon clear", "Drop the directory's lexicons"}),
    .access = ACCESS_WRITE,
    .flags = COMMAND_PRIVATE,
    .handler = clear,
};

static bool list(Call *call, GError **error)
{
    if (!monitor_check_directory(call->monitor, error))
        return false;
    g_autoptr(GPtrArray) lexicons = lexicons_read(monitor_directory(call->monitor), error);
    return lexicons && write_lexicons(call->rows, lexicons, error);
}

const Command lexicon_ls_command = {
    .name = "lexicon ls",
    .summary = "List the data directory's lexicons",
    .columns = columns,
    .examples = EXAMPLES({"lexicon ls", "See which files add to the tone model"}),
    .access = ACCESS_READ,
    .flags = COMMAND_PRIVATE,
    .handler = list,
};
