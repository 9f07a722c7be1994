/* What the rules are applied to. */
#pragma once

#include "index/query/search.h"
#include "index/segment/identities.h"
#include "window/alert/alert.h"
#include "window/alert/sensitivity.h"

/* Which stories may set off an alert. The others still change what the rules remember. */
typedef enum {
    SCAN_PAST,     /* all of them, as in `spikes` */
    SCAN_LIVE,     /* those that came from a stream */
    SCAN_BACKFILL, /* none, because all that has just been added is from an archive */
    SCAN_PRIMING,  /* none, because all of them were there before the watch was live */
} ScanMode;

/* All its members are borrowed. */
typedef struct {
    QueryContext *query_context;
    const Snapshot *snapshot;
    const Query *query;
    const Query *where; /* or NULL */
    unsigned rules;     /* a set of AlertRule */
    Sensitivity sensitivity;
    ScanMode mode;
} AlertSubject;

static inline Selection subject_selection(const AlertSubject *subject, TimeRange range)
{
    return (Selection){subject->query, subject->where, range};
}

static inline bool subject_has_tone(const AlertSubject *subject)
{
    return query_corpus(subject->query) != CORPUS_NGRAMS;
}

/* Visits the hits in the range, in time order, with their tone if `tone` is set and they have one.
 */
static inline bool subject_search(const AlertSubject *subject, TimeRange range, SearchOrder order,
                                  bool tone, SearchVisitor visit, void *context, GError **error)
{
    const Selection selection = subject_selection(subject, range);
    const SearchOptions options = {.order = order, .tone = tone && subject_has_tone(subject)};
    return search_run(subject->query_context, subject->snapshot, &selection, &options, visit,
                      context, error);
}

/* Whether the user had the story by some other way than the live watch. */
static inline bool subject_is_backfill(const AlertSubject *subject, const SearchHit *hit)
{
    return subject->mode == SCAN_PRIMING ||
           (subject->mode != SCAN_PAST &&
            !(story_flags(hit->segment, hit->story) & RECORD_STREAMED));
}

static inline void subject_name_alert(const AlertSubject *subject, Alert *alert)
{
    alert->query = g_strdup(query_text(subject->query));
    alert->where = subject->where ? g_strdup(query_text(subject->where)) : NULL;
}

static inline bool tone_is_negative(int tone)
{
    return tone != TONE_UNKNOWN && tone < -TONE_NEUTRAL_MAX;
}

/* Combines the result of subject_search with the error that its visitor stored, and takes ownership
 * of that. */
static inline bool subject_visit_succeeded(bool searched, GError *failure, GError **error)
{
    if (failure)
        g_propagate_error(searched ? error : NULL, failure);
    return searched && !failure;
}
