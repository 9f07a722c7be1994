#include "consumer/archive/preflight.h"

#include "base/error.h"
#include "base/row.h"
#include "base/scan.h"
#include "index/store/rejected.h"

enum {
    FEWEST_RECORDS = 20,
    FEWEST_FIXABLE = 10,
    FIXABLE_SHARE = 5, /* a file fails if one record in this many needs an option */
    SAMPLE_BYTES = 64 << 10,
};

typedef struct {
    Decoder *decoder;
    uint64_t line;
    size_t accepted;
    size_t rejected;
    size_t fixable; /* rejects that --date-order or --encoding would fix */
    unsigned present;
    GError *first;
    GError *first_fixable;
} Preflight;

static void count_accepted(void *context, G_GNUC_UNUSED const Record *record,
                           G_GNUC_UNUSED Slice raw)
{
    Preflight *preflight = context;
    preflight->accepted++;
    preflight->present |= preflight->decoder->fields.present;
}

static void count_rejected(void *context, G_GNUC_UNUSED Slice raw, const char *kind,
                           const char *reason)
{
    Preflight *preflight = context;
    bool fixable = g_str_equal(kind, REJECT_DATE_ORDER) || g_str_equal(kind, REJECT_ENCODING);
    bool has_option = fixable || strstr(reason, " --");
    GError **first = fixable ? &preflight->first_fixable : &preflight->first;
    preflight->rejected++;
    preflight->fixable += fixable;
    if (!*first)
        *first = g_error_new(TIDINGS_ERROR, has_option ? ERROR_USAGE : ERROR_RECORD,
                             "line %" G_GUINT64_FORMAT ": %s", preflight->line, reason);
}

static bool check_named_fields(const Preflight *preflight, GError **error)
{
    const Rules *rules = preflight->decoder->rules;
    /* The other roles are not checked, because it is normal for few records to have them. */
    for (Role role = ROLE_SOURCE; role <= ROLE_BODY; role++) {
        if (rules->paths[role] && !(preflight->present & ROLE_BIT(role))) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "none of its first %zu records has the field of --field %s=%s; --dry-run "
                        "without that option shows the fields that are recognised",
                        preflight->accepted, role_name(role), rules->paths[role]);
            return false;
        }
    }
    return true;
}

static bool check_counts(const Preflight *preflight, GError **error)
{
    size_t total = preflight->accepted + preflight->rejected;
    bool needs_option =
        preflight->fixable >= FEWEST_FIXABLE && preflight->fixable * FIXABLE_SHARE >= total;
    if (!needs_option && (total < FEWEST_RECORDS || preflight->accepted > 0))
        return preflight->accepted < FEWEST_RECORDS || check_named_fields(preflight, error);
    const GError *cause =
        needs_option || !preflight->first ? preflight->first_fixable : preflight->first;
    g_set_error(error, TIDINGS_ERROR, cause->code,
                "%s (%zu of its first %zu records cannot be read, so none was taken in)",
                cause->message, preflight->rejected, total);
    return false;
}

/* Returns the start of a chunk, sharing its memory. Only this sample is decoded at first, because
 * decoding every small file twice would double the time that a folder takes. */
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

static void preflight_decode(Preflight *preflight, const Chunk *chunk)
{
    preflight->accepted = preflight->rejected = preflight->fixable = 0;
    chunk_decode(chunk, preflight->decoder,
                 &(RecordSink){count_accepted, count_rejected, preflight}, &preflight->line);
}

bool preflight_check(InputFormat *input_format, const Chunk *chunk, GError **error)
{
    /* A file of rejects always passes, since it is replayed for the few records that now work. */
    if (slice_starts_with((Slice){chunk->text.data, chunk->text.length},
                          slice_of(REJECTED_LINE_START)))
        return true;
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    Preflight preflight = {.decoder = decoder};
    Chunk sample = sample_of(chunk);
    preflight_decode(&preflight, &sample);
    bool doubtful = preflight.rejected > 0 || !check_counts(&preflight, NULL);
    if (doubtful)
        preflight_decode(&preflight, chunk);
    bool works = !doubtful || check_counts(&preflight, error);
    g_clear_error(&preflight.first);
    g_clear_error(&preflight.first_fixable);
    return works;
}
