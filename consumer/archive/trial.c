#include "consumer/archive/trial.h"

#include "base/error.h"
#include "consumer/archive/row.h"
#include "consumer/scan.h"
#include "index/store/rejected.h"

enum {
    FEWEST_RECORDS = 20,
    FEWEST_MENDABLE = 10,
    MENDABLE_SHARE = 5, /* one in so many */
    SAMPLE_BYTES = 64 << 10,
};

typedef struct {
    Decoder *decoder;
    uint64_t line;
    size_t accepted;
    size_t rejected;
    size_t mendable; /* by --date-order or --encoding */
    unsigned present;
    GError *first;
    GError *first_mendable;
} Trial;

static void count_accepted(void *context, G_GNUC_UNUSED const Record *record,
                           G_GNUC_UNUSED Slice raw)
{
    Trial *trial = context;
    trial->accepted++;
    trial->present |= trial->decoder->fields.present;
}

static void count_rejected(void *context, G_GNUC_UNUSED Slice raw, const char *kind,
                           const char *reason)
{
    Trial *trial = context;
    bool mendable = g_str_equal(kind, REJECT_DATE_ORDER) || g_str_equal(kind, REJECT_ENCODING);
    bool has_option = mendable || strstr(reason, " --");
    GError **first = mendable ? &trial->first_mendable : &trial->first;
    trial->rejected++;
    trial->mendable += mendable;
    if (!*first)
        *first = g_error_new(TIDINGS_ERROR, has_option ? ERROR_USAGE : ERROR_RECORD,
                             "line %" G_GUINT64_FORMAT ": %s", trial->line, reason);
}

static bool check_named_fields(const Trial *trial, GError **error)
{
    const Rules *rules = trial->decoder->rules;
    /* Only a few records have the other roles. */
    for (Role role = ROLE_SOURCE; role <= ROLE_BODY; role++) {
        if (rules->paths[role] && !(trial->present & ROLE_BIT(role))) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "none of its first %zu records has the field of --field %s=%s; --dry-run "
                        "without that option shows the fields that are recognised",
                        trial->accepted, role_name(role), rules->paths[role]);
            return false;
        }
    }
    return true;
}

static bool judge(const Trial *trial, GError **error)
{
    size_t total = trial->accepted + trial->rejected;
    bool needs_option =
        trial->mendable >= FEWEST_MENDABLE && trial->mendable * MENDABLE_SHARE >= total;
    if (!needs_option && (total < FEWEST_RECORDS || trial->accepted > 0))
        return trial->accepted < FEWEST_RECORDS || check_named_fields(trial, error);
    const GError *cause = needs_option || !trial->first ? trial->first_mendable : trial->first;
    g_set_error(error, TIDINGS_ERROR, cause->code,
                "%s (%zu of its first %zu records cannot be read, so none was taken in)",
                cause->message, trial->rejected, total);
    return false;
}

/* The start of a chunk, which borrows its memory. Decoding all of each small file twice would
 * double the time that a folder takes. */
static Chunk sample_of(const Chunk *chunk)
{
    Chunk sample = *chunk;
    sample.spans.length = MIN(chunk->spans.length, 2 * FEWEST_RECORDS * sizeof(ChunkSpan));
    if (chunk->kind == CHUNK_VALUES)
        return sample;
    Slice text = {chunk->text.data, chunk->text.length};
    Slice rest = text;
    Row row;
    size_t count = 0;
    for (; rest.length && (text.length - rest.length < SAMPLE_BYTES || count <= FEWEST_RECORDS);
         count++) {
        if (chunk->kind == CHUNK_ROWS)
            row_next(&rest, chunk->separator, true, &row, NULL);
        else
            scan_line(&rest);
    }
    sample.text.length -= rest.length;
    return sample;
}

static void trial_decode(Trial *trial, const Chunk *chunk)
{
    trial->accepted = trial->rejected = trial->mendable = 0;
    chunk_decode(chunk, trial->decoder, &(RecordSink){count_accepted, count_rejected, trial},
                 &trial->line);
}

bool trial_run(InputFormat *input_format, const Chunk *chunk, GError **error)
{
    /* Rejects are replayed for the sake of the few that now work. */
    if (slice_starts_with((Slice){chunk->text.data, chunk->text.length},
                          slice_of(REJECTED_LINE_START)))
        return true;
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    Trial trial = {.decoder = decoder};
    Chunk sample = sample_of(chunk);
    trial_decode(&trial, &sample);
    bool doubtful = trial.rejected > 0 || !judge(&trial, NULL);
    if (doubtful)
        trial_decode(&trial, chunk);
    bool works = !doubtful || judge(&trial, error);
    g_clear_error(&trial.first);
    g_clear_error(&trial.first_mendable);
    return works;
}
