#include "window/pipeline.h"

#include <stdatomic.h>

struct WindowTally {
    atomic_size_t references;
    pthread_mutex_t lock;
    WindowCounts counts;
};

WindowTally *window_tally_new(void)
{
    WindowTally *tally = g_new(WindowTally, 1);
    *tally = (WindowTally){.references = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return tally;
}

WindowTally *window_tally_ref(WindowTally *tally)
{
    if (tally)
        atomic_fetch_add(&tally->references, 1);
    return tally;
}

void window_tally_unref(WindowTally *tally)
{
    if (tally && atomic_fetch_sub(&tally->references, 1) == 1)
        g_free(tally);
}

WindowCounts window_tally_read(WindowTally *tally)
{
    LOCK_GUARD(&tally->lock);
    return tally->counts;
}

/* Shards, and the months of a sorted archive, do not report in the order of the input. */
static void keep_first(SavedOrigin *first, uint64_t count, const SavedOrigin *other,
                       uint64_t other_count)
{
    if (other_count && (!count || (other->number < first->number &&
                                   strncmp(other->name, first->name, sizeof first->name) == 0)))
        *first = *other;
}

void window_counts_add(WindowCounts *sum, const WindowCounts *more)
{
    keep_first(&sum->first_outdated, sum->outdated, &more->first_outdated, more->outdated);
    keep_first(&sum->first_conflict, sum->conflicts, &more->first_conflict, more->conflicts);
    sum->read += more->read;
    sum->added += more->added;
    sum->replaced += more->replaced;
    sum->unchanged += more->unchanged;
    sum->deleted += more->deleted;
    sum->rejected += more->rejected;
    sum->outdated += more->outdated;
    sum->conflicts += more->conflicts;
    sum->bytes += more->bytes;
}

/* The origin may have come from another node, so its name need not end or be valid. */
static char *explain(const SavedOrigin *origin, const char *text)
{
    g_autofree char *name =
        g_utf8_make_valid(origin->name, (gssize)strnlen(origin->name, sizeof origin->name));
    return g_strdup_printf("%s%" G_GUINT64_FORMAT ": %s", name, origin->number, text);
}

char *window_counts_explain_outdated(const WindowCounts *counts)
{
    return !counts->outdated
               ? NULL
               : explain(&counts->first_outdated,
                         "outdated: it differs from the stored version of its story, which stays "
                         "because it is newer, came live, is a withdrawal or is kept by --keep "
                         "first. A later update time would win; name its field with "
                         "--field updated=FIELD");
}

char *window_counts_explain_conflict(const WindowCounts *counts)
{
    return !counts->conflicts
               ? NULL
               : explain(&counts->first_conflict,
                         "conflict: it shares a guid, id or URL with a different story, and both "
                         "are kept. If they are one story, name what identifies it with --key, "
                         "such as --key source,id or --key source,time,url");
}

static SavedOrigin first_origin_of(const Job *job, Outcome outcome)
{
    SavedOrigin saved = {0};
    if (!job->outcomes[outcome])
        return saved;
    RecordOrigin origin = BUFFER_ITEMS(&job->origins, RecordOrigin)[job->first_records[outcome]];
    size_t length = strlen(origin.name);
    g_strlcpy(saved.name, origin.name + length - MIN(length, sizeof saved.name - 1),
              sizeof saved.name);
    saved.number = origin.number;
    return saved;
}

void counts_add_job(WindowCounts *counts, const Job *job)
{
    WindowCounts own = {
        .read = job->rejected,
        .added = job->outcomes[OUTCOME_ADDED],
        .replaced = job->outcomes[OUTCOME_REPLACED],
        .unchanged = job->outcomes[OUTCOME_UNCHANGED],
        .deleted = job->outcomes[OUTCOME_DELETED],
        .rejected = job->rejected,
        .outdated = job->outcomes[OUTCOME_OUTDATED],
        .conflicts = job->outcomes[OUTCOME_CONFLICT],
        .bytes = job->batch.bytes,
        .first_outdated = first_origin_of(job, OUTCOME_OUTDATED),
        .first_conflict = first_origin_of(job, OUTCOME_CONFLICT),
    };
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        own.read += job->outcomes[outcome];
    window_counts_add(counts, &own);
}

void tally_add_job(WindowTally *tally, const Job *job)
{
    LOCK_GUARD(&tally->lock);
    counts_add_job(&tally->counts, job);
}
