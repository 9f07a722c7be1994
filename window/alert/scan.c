#include "window/alert/scan.h"

#include "index/query/parallel.h"
#include "index/segment/story.h"
#include "window/alert/evidence.h"
#include "window/alert/sources.h"

typedef struct {
    int64_t time;
    uint32_t weight;
    int tone;
    bool is_backfill;
    /* No earlier hit of the hour has its source, or none that is negative as this one is. */
    bool has_new_source;
} ScanHit;

/* An alert whose evidence has yet to be gathered. */
typedef struct {
    Alert *alert;
    Cause cause;
} FiredAlert;

enum {
    /* A round ends once this many alerts have fired. */
    ROUND_ALERTS = 64
};

/* Hours must be scanned in order, but evidence can be gathered in any. So the scan goes in rounds,
 * in each of which the other cores gather the evidence for the alerts of the round before. */
typedef struct {
    const AlertSubject *subject;
    const ScanRange *range;
    Episode *episode;
    GPtrArray *alerts;
    Query *everything; /* NULL until a total is counted */
    uint32_t next;     /* the index among the range's hits of the next hour */
    Buffer fired;      /* the FiredAlerts of this round */
    Buffer earlier;    /* those of the round before */
} Scan;

/* The state of the scan within one hour. */
typedef struct {
    const AlertSubject *subject;
    Scan *whole;
    RuleHistory history;
    Buffer hits; /* of ScanHit, oldest first */
    SourceSet sources;
    SourceSet negative_sources;
    RuleMoment moment; /* its total is a lower bound until count_total has been called */
    /* A bit for the number of each finding that had too few sources. They are not counted again
     * until a new one appears, or one loud source would cost a search for each of its stories. */
    unsigned short_of_sources;
} HourScan;

static void hour_scan_clear(HourScan *scan)
{
    buffer_clear(&scan->hits);
    source_set_clear(&scan->sources);
    source_set_clear(&scan->negative_sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HourScan, hour_scan_clear)

static bool note_hit(const SearchHit *hit, void *context)
{
    HourScan *scan = context;
    bool has_new_source = source_set_add(&scan->sources, hit->segment, hit->story);
    if (tone_is_negative(hit->tone))
        has_new_source |= source_set_add(&scan->negative_sources, hit->segment, hit->story);
    bool is_ngram = query_corpus(scan->subject->query) == CORPUS_NGRAMS;
    const ScanHit noted = {hit->time, is_ngram ? story_weight(hit->segment, hit->story) : 1,
                           hit->tone, subject_is_backfill(scan->subject, hit), has_new_source};
    BUFFER_PUSH(&scan->hits, ScanHit, noted);
    return true;
}

static void advance(HourScan *scan, const ScanHit *hit)
{
    RuleMoment *moment = &scan->moment;
    moment->time = hit->time;
    moment->total += hit->weight;
    moment->hits.count += hit->weight;
    if (hit->tone != TONE_UNKNOWN) {
        moment->hits.scored++;
        moment->hits.negative += tone_is_negative(hit->tone);
        moment->hits.tone_sum += hit->tone;
    }
    if (hit->has_new_source)
        scan->short_of_sources = 0;
}

static bool count_total(HourScan *scan, GError **error)
{
    const AlertSubject *subject = scan->subject;
    if (!scan->whole->everything)
        scan->whole->everything = query_parse("*", query_corpus(subject->query), NULL, NULL);
    const Selection so_far = {scan->whole->everything,
                              subject->where,
                              {hour_start(scan->history.hour), scan->moment.time + 1}};
    Tally tally;
    if (!tally_snapshot(subject->query_context, subject->snapshot, &so_far, false, &tally, error))
        return false;
    scan->moment.total = tally.total;
    return true;
}

static size_t list_findings(const HourScan *scan, const RuleSettings *settings,
                            RuleFinding findings[RULE_FINDINGS])
{
    size_t count =
        rule_find(&scan->history, &scan->moment, scan->whole->episode, settings, findings);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!(scan->short_of_sources & 1U << findings[i].number))
            findings[kept++] = findings[i];
    return kept;
}

static Cause cause_of(const HourScan *scan, const RuleFinding *finding)
{
    return (Cause){{finding->since, scan->moment.time + 1}, finding->test != TEST_SPIKE};
}

/* Reads the stories that caused a finding. The growth of a backfill is only noted, and needs no
 * such proof. */
static bool confirm(HourScan *scan, const RuleFinding *finding, const RuleSettings *settings,
                    bool *is_confirmed, GError **error)
{
    Cause cause = cause_of(scan, finding);
    *is_confirmed = settings->is_backfill && finding->escalation == ESCALATION_GREW;
    if (!*is_confirmed && !sources_are_enough(scan->subject, cause, is_confirmed, error))
        return false;
    if (!*is_confirmed)
        scan->short_of_sources |= 1U << finding->number;
    if (!*is_confirmed || !rule_doubts(finding, settings))
        return true;
    int64_t copies = 0;
    if (!evidence_count_copies(scan->subject, cause, &copies, error))
        return false;
    *is_confirmed = rule_holds_without(&scan->history, finding, copies, settings);
    return true;
}

static void accept(HourScan *scan, const RuleFinding *finding, const RuleSettings *settings)
{
    const AlertSubject *subject = scan->subject;
    rule_accept(&scan->history, &scan->moment, finding, settings, scan->whole->episode);
    if (!finding->fires || settings->is_backfill || subject->mode == SCAN_BACKFILL ||
        scan->moment.time < scan->whole->range->reported.from)
        return;
    Alert *alert = rule_describe(&scan->history, &scan->moment, finding, settings);
    g_ptr_array_add(scan->whole->alerts, alert);
    subject_name_alert(subject, alert);
    BUFFER_PUSH(&scan->whole->fired, FiredAlert, (FiredAlert){alert, cause_of(scan, finding)});
}

static bool test_moment(HourScan *scan, bool is_backfill, GError **error)
{
    const AlertSubject *subject = scan->subject;
    const RuleSettings settings = {subject->rules, subject->sensitivity, is_backfill};
    RuleFinding findings[RULE_FINDINGS];
    if (scan->moment.time < scan->whole->episode->fired_at ||
        !list_findings(scan, &settings, findings))
        return true;
    if (!count_total(scan, error))
        return false;
    size_t count = list_findings(scan, &settings, findings);
    for (size_t i = 0; i < count; i++) {
        bool is_confirmed = false;
        if (!confirm(scan, &findings[i], &settings, &is_confirmed, error))
            return false;
        if (is_confirmed) {
            accept(scan, &findings[i], &settings);
            break;
        }
    }
    return true;
}

/* Hits that have the same time are tested together, since their order means nothing. */
static bool scan_hour(HourScan *scan, Hour hour, GError **error)
{
    const ScanRange *range = scan->whole->range;
    rule_history_init(&scan->history, range->hits, range->totals, hour);
    const TimeRange times = {hour_start(hour), MIN(hour_start(hour + 1), range->reported.to)};
    if (!subject_search(scan->subject, times, SEARCH_OLDEST, true, note_hit, scan, error))
        return false;
    const ScanHit *hits = BUFFER_ITEMS(&scan->hits, ScanHit);
    size_t count = BUFFER_COUNT(&scan->hits, ScanHit);
    for (size_t i = 0; i < count;) {
        bool is_backfill = true;
        for (int64_t time = hits[i].time; i < count && hits[i].time == time; i++) {
            advance(scan, &hits[i]);
            is_backfill &= hits[i].is_backfill;
        }
        if (!test_moment(scan, is_backfill, error))
            return false;
    }
    return true;
}

static bool has_hours_left(const Scan *scan)
{
    const HourSeries *hits = scan->range->hits;
    return scan->next < hits->count &&
           hour_start(hits->cells[scan->next].hour) < scan->range->reported.to;
}

static bool scan_round(Scan *scan, GError **error)
{
    const AlertSubject *subject = scan->subject;
    const ScanRange *range = scan->range;
    const RuleSettings loosest = {subject->rules, subject->sensitivity, subject->mode != SCAN_PAST};
    while (has_hours_left(scan) && BUFFER_COUNT(&scan->fired, FiredAlert) < ROUND_ALERTS) {
        const HourCell *cell = &range->hits->cells[scan->next++];
        if (cell->count == 0 || !rule_may_find(range->hits, range->totals, cell->hour,
                                               &(RuleMoment){0}, scan->episode, &loosest))
            continue;
        g_auto(HourScan) hour = {subject, scan, .sources = source_set_new(),
                                 .negative_sources = source_set_new()};
        if (!scan_hour(&hour, cell->hour, error))
            return false;
    }
    return true;
}

static bool gather_evidence(const Scan *scan, size_t number, QueryContext *context, GError **error)
{
    const FiredAlert *fired = BUFFER_ITEMS(&scan->earlier, FiredAlert) + number;
    AlertSubject subject = *scan->subject;
    subject.query_context = context;
    return evidence_gather(&subject, fired->cause, fired->alert, error);
}

/* The first task scans. It runs on the calling thread, and so with the subject's context. */
static void run_task(Worker *worker, size_t task, void *scan)
{
    GError *error = NULL;
    if (!(task == 0 ? scan_round(scan, &error)
                    : gather_evidence(scan, task - 1, worker->context, &error)))
        worker_fail(worker, error);
}

bool scan_run(const AlertSubject *subject, const ScanRange *range, Episode *episode,
              GPtrArray *alerts, GError **error)
{
    Scan scan = {subject, range, episode, alerts, .next = hours_find(range->hits, range->from)};
    bool succeeded = true;
    while (succeeded && (has_hours_left(&scan) || scan.fired.length > 0)) {
        buffer_clear(&scan.earlier);
        scan.earlier = scan.fired;
        scan.fired = (Buffer){0};
        const ParallelLoop round = {1 + BUFFER_COUNT(&scan.earlier, FiredAlert), run_task,
                                    .data = &scan};
        succeeded = parallel_run_calls(subject->query_context, &round, error);
    }
    buffer_clear(&scan.fired);
    buffer_clear(&scan.earlier);
    g_clear_pointer(&scan.everything, query_unref);
    return succeeded;
}
