#include "consumer/replay/reload_check.h"

#include "base/bitmap.h"
#include "base/error.h"
#include "consumer/replay/earlier_load.h"
#include "index/segment/builder.h"
#include "index/store/format1_keys.h"
#include "index/store/resolve.h"
#include "index/time/calendar.h"

#include <inttypes.h>

/* Work is counted in rough microseconds, and never measured, so that a replay is repeatable. */
enum {
    FIRST_ALLOWANCE = 50000,
    BYTES_AN_ALLOWANCE = 8192, /* about a hundredth of what it takes to index them */
    BYTES_A_DECODING_WORK = 400,
    TRIAL_WORK = 300,
    /* The starts of files have an allowance of their own, which only very many small files use up.
     */
    FIRST_SAMPLE_ALLOWANCE = 1000000,
    SAMPLE_ALLOWANCE_A_FILE = 50,
    BYTES_A_SAMPLE_ALLOWANCE = 2048,
    /* So much is done for a chunk that is checked, even if the allowance is spent. */
    SAMPLE_BYTES = 16 << 10,
    SURE_SEARCHES = 3,
    SURE_TRIALS = 4,
};

/* A snapshot keeps replaced segments from being freed, so a long replay takes new ones. */
#define SNAPSHOT_LIFE (10 * G_TIME_SPAN_SECOND)

/* The progress through one chunk. */
typedef struct {
    const Chunk *chunk;
    Decoder *decoder;
    RecordForwarder forwarder; /* its number is the current record's line */
    unsigned searches;         /* that found nothing, since the last copy */
    unsigned moved_trials;     /* of copies that have another time */
    unsigned unmoved_trials;   /* and of the others */
    bool found;
} ChunkScan;

struct ReloadCheck {
    ReplayDriver *driver;
    const ReplayDestination *destination;
    Snapshot *snapshot; /* NULL if there is nothing to compare with */
    int64_t snapshot_due;
    CopyFinder *finder;
    Format1Keys *format1_keys;
    SegmentBuilder *builder;
    int64_t allowance;
    int64_t sample_allowance;
    ChunkScan scan;
    char *last_name; /* of the previous chunk's file */
    uint64_t last_first_line;

    char *evidence;       /* about the first record that would count twice; NULL before it */
    EarlierLoad *earlier; /* likewise NULL before it */
};

static void use_snapshot(ReloadCheck *check, Snapshot *snapshot)
{
    g_clear_pointer(&check->finder, copy_finder_free);
    snapshot_unref(check->snapshot);
    check->snapshot = snapshot_ref(snapshot);
    check->finder = copy_finder_new(snapshot);
    g_clear_pointer(&check->format1_keys, format1_keys_unref);
    check->format1_keys = format1_keys_new(snapshot);
}

static void renew_snapshot_if_due(ReloadCheck *check)
{
    if (check->earlier || g_get_monotonic_time() < check->snapshot_due)
        return;
    check->snapshot_due = g_get_monotonic_time() + SNAPSHOT_LIFE;
    g_autoptr(Snapshot) snapshot = check->destination->snapshot(check->destination->context, NULL);
    if (snapshot)
        use_snapshot(check, snapshot);
}

ReloadCheck *reload_check_new(ReplayDriver *driver, const ReplayDestination *destination,
                              GError **error)
{
    g_autoptr(ReloadCheck) check = g_new(ReloadCheck, 1);
    *check = (ReloadCheck){
        .driver = driver,
        .destination = destination,
        .snapshot_due = g_get_monotonic_time() + SNAPSHOT_LIFE,
        .allowance = FIRST_ALLOWANCE,
        .sample_allowance = FIRST_SAMPLE_ALLOWANCE,
    };
    /* No option changes which row of n-grams a row is. */
    if (input_format_corpus(driver->input_format) == CORPUS_NGRAMS)
        return g_steal_pointer(&check);
    g_autoptr(Snapshot) snapshot = destination->snapshot(destination->context, error);
    if (!snapshot)
        return NULL;
    if (snapshot->part_count)
        use_snapshot(check, snapshot);
    return g_steal_pointer(&check);
}

void reload_check_free(ReloadCheck *check)
{
    g_clear_pointer(&check->earlier, earlier_load_free);
    g_clear_pointer(&check->format1_keys, format1_keys_unref);
    g_clear_pointer(&check->builder, segment_builder_free);
    g_clear_pointer(&check->finder, copy_finder_free);
    snapshot_unref(check->snapshot);
    g_free(check->evidence);
    g_free(check->last_name);
    g_free(check);
}

/* A new array of one Part, in which the hidden stories take no part in resolving. */
static GArray *parts_of(const SnapshotPart *visible)
{
    GArray *parts = parts_new();
    Part part = part_of_segment(visible->segment);
    uint32_t end = part_stories(&part);
    for (size_t story = 0;
         visible->hidden && (story = bitmap_next(visible->hidden, story, end)) < end; story++)
        deletions_drop(&part.deletions, end, (uint32_t)story);
    g_array_append_val(parts, part);
    return parts;
}

/* Tries the store's own rule on the record and the segment of its copy. */
static bool would_count_twice(ReloadCheck *check, const Record *record, const StoredCopy *copy)
{
    if (!check->builder)
        check->builder = segment_builder_new();
    Record adopted;
    segment_builder_add(check->builder, format1_keys_apply(check->format1_keys, record, &adopted),
                        0);
    g_autoptr(GArray) sealed = segment_builder_seal(check->builder);
    g_autoptr(GArray) parts = parts_of(copy->part);
    if (!resolve_round(parts, &(StoreRound){.segments = sealed}, NULL))
        return false;
    uint64_t live = 0;
    for (size_t i = 0; i < parts->len; i++)
        live += part_live(parts_at(parts, i));
    return live > copy->part->live;
}

static char *describe(const ChunkScan *scan, int64_t stored_time, int64_t time)
{
    char stored[CALENDAR_TEXT_SIZE];
    char wanted[CALENDAR_TEXT_SIZE];
    calendar_format(stored_time, NULL, stored);
    calendar_format(time, NULL, wanted);
    g_autofree char *difference =
        stored_time == time ? g_strdup("for its fields or its key")
                            : g_strdup_printf("that made its time %s and not %s", stored, wanted);
    return g_strdup_printf("%s:%" PRIu64 " was loaded before, with other options %s, and would now "
                           "count twice",
                           scan->chunk->name, scan->forwarder.number, difference);
}

static void judge_copy(ReloadCheck *check, const Record *record, const StoredCopy *copy)
{
    ChunkScan *scan = &check->scan;
    int64_t stored_time = segment_time(copy->part->segment, copy->story);
    unsigned *trials = stored_time == record->time ? &scan->unmoved_trials : &scan->moved_trials;
    if ((*trials)++ >= SURE_TRIALS && check->allowance <= 0)
        return;
    check->allowance -= TRIAL_WORK;
    if (!would_count_twice(check, record, copy))
        return;
    check->evidence = describe(scan, stored_time, record->time);
    check->earlier = earlier_load_new(check->snapshot);
    check->allowance = FIRST_ALLOWANCE;
}

static bool find_copy(ReloadCheck *check, const Record *record, StoredCopy *copy)
{
    ChunkScan *scan = &check->scan;
    const JsonNode *object = scan->decoder->object;
    if (copy_finder_guess(check->finder, record, object, copy))
        return true;
    if (scan->searches >= SURE_SEARCHES && check->allowance <= 0)
        return false;
    int64_t work = 0;
    bool found = copy_finder_search(check->finder, record, object, copy, &work);
    /* The advice has to cover the whole earlier load, so finding that is not rationed. */
    if (found && check->earlier) {
        scan->searches = 0;
        return true;
    }
    scan->searches++;
    check->allowance -= work;
    return found;
}

static void check_record(void *context, const Record *record)
{
    ReloadCheck *check = context;
    StoredCopy copy;
    if ((record->version.flags & RECORD_WITHDRAWN) || !find_copy(check, record, &copy))
        return;
    check->scan.found = true;
    if (copy.is_repeat)
        return;
    if (!check->earlier)
        judge_copy(check, record, &copy);
    if (check->earlier)
        earlier_load_add(check->earlier, &copy);
}

static void ignore_reject(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Reject *reject)
{
}

static void scan_chunk(ReloadCheck *check, const Chunk *chunk)
{
    g_autoptr(Decoder) decoder = decoder_take(check->driver->input_format);
    RecordOutput output = {check_record, ignore_reject, check};
    check->scan = (ChunkScan){
        .chunk = chunk,
        .decoder = decoder,
        .forwarder = {.output = &output, .origin = chunk->name, .stream = chunk->stream},
    };
    RecordSink sink = record_forwarder_sink(&check->scan.forwarder);
    chunk_decode(chunk, decoder, &sink, &check->scan.forwarder.number);
}

/* A chunk of the first records of `chunk`, which borrows its buffers. */
static Chunk start_of(const Chunk *chunk)
{
    Chunk start = *chunk;
    if (chunk->kind == CHUNK_VALUES) {
        start.spans.length = MIN(chunk->spans.length, SURE_SEARCHES * sizeof(ChunkSpan));
    } else if (chunk->text.length > SAMPLE_BYTES) {
        const char *end =
            memchr(chunk->text.data + SAMPLE_BYTES, '\n', chunk->text.length - SAMPLE_BYTES);
        start.text.length = end ? (size_t)(end + 1 - chunk->text.data) : chunk->text.length;
    }
    return start;
}

static bool starts_a_file(ReloadCheck *check, const Chunk *chunk)
{
    bool starts =
        g_strcmp0(chunk->name, check->last_name) != 0 || chunk->first_line < check->last_first_line;
    g_free(check->last_name);
    check->last_name = g_strdup(chunk->name);
    check->last_first_line = chunk->first_line;
    return starts;
}

/* Looks up the first records of a file, and returns whether it found any. */
static bool sample_file(ReloadCheck *check, const Chunk *chunk)
{
    check->sample_allowance += SAMPLE_ALLOWANCE_A_FILE;
    if (check->sample_allowance <= 0)
        return false;
    int64_t allowance = check->allowance;
    Chunk start = start_of(chunk);
    scan_chunk(check, &start);
    check->sample_allowance -= allowance - MIN(check->allowance, allowance);
    check->allowance = MAX(check->allowance, allowance);
    return check->scan.found;
}

bool reload_check_chunk(ReloadCheck *check, const Chunk *chunk)
{
    if (!check->snapshot)
        return true;
    renew_snapshot_if_due(check);
    bool was_refused = reload_check_refuses(check);
    check->allowance += (int64_t)chunk->text.length / BYTES_AN_ALLOWANCE;
    check->sample_allowance += (int64_t)chunk->text.length / BYTES_A_SAMPLE_ALLOWANCE;
    bool whole = was_refused || check->scan.found || check->allowance > 0;
    if (starts_a_file(check, chunk) && !whole)
        whole = sample_file(check, chunk);
    if (!whole)
        return true;
    scan_chunk(check, chunk);
    if (!check->scan.found)
        check->allowance -= (int64_t)chunk->text.length / BYTES_A_DECODING_WORK;
    if (!was_refused && reload_check_refuses(check))
        replay_driver_note(check->driver, "%s was loaded before; reading on, to see how much of it",
                           chunk->name);
    /* A pipe that has gone on to new stories may never end. */
    return !(was_refused && chunk->live && !check->scan.found);
}

bool reload_check_refuses(const ReloadCheck *check)
{
    return check->earlier != NULL;
}

void reload_check_explain(const ReloadCheck *check, bool took_any, GError **error)
{
    g_autofree char *advice = earlier_load_advice(check->earlier, check->destination->directory);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s. Nothing %swas taken in. %s",
                check->evidence, took_any ? "from there on " : "", advice);
}
