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

typedef struct {
    const AlertSubject *subject;
    const Buffer *fired; /* of FiredAlert */
} FiredAlerts;

/* The state of the scan within one hour. */
typedef struct {
    const AlertSubject *subject;
    const ScanRange *range;
    Episode *episode;
    GPtrArray *alerts;
    Buffer *fired; /* of FiredAlert */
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
    g_autoptr(Query) everything = query_parse("*", query_corpus(subject->query), NULL, NULL);
    const Selection so_far = {
        everything, subject->where, {hour_start(scan->history.hour), scan->moment.time + 1}};
    Tally tally;
    if (!tally_snapshot(subject->query_context, subject->snapshot, &so_far, false, &tally, error))
        return false;
    scan->moment.total = tally.total;
    return true;
}

static size_t list_findings(const HourScan *scan, const RuleSettings *settings,
                            RuleFinding findings[RULE_FINDINGS])
{
    size_t count = rule_find(&scan->history, &scan->moment, scan->episode, settings, findings);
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
    rule_accept(&scan->history, &scan->moment, finding, settings, scan->episode);
    if (!finding->fires || settings->is_backfill || subject->mode == SCAN_BACKFILL ||
        scan->moment.time < scan->range->reported.from)
        return;
    Alert *alert = rule_describe(&scan->history, &scan->moment, finding, settings);
    g_ptr_array_add(scan->alerts, alert);
    subject_name_alert(subject, alert);
    BUFFER_PUSH(scan->fired, FiredAlert, (FiredAlert){alert, cause_of(scan, finding)});
}

static bool test_moment(HourScan *scan, bool is_backfill, GError **error)
{
    const AlertSubject *subject = scan->subject;
    const RuleSettings settings = {subject->rules, subject->sensitivity, is_backfill};
    RuleFinding findings[RULE_FINDINGS];
    if (scan->moment.time < scan->episode->fired_at || !list_findings(scan, &settings, findings))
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
    const ScanRange *range = scan->range;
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

static void gather_evidence(Worker *worker, size_t number, void *data)
{
    const FiredAlerts *all = data;
    const FiredAlert *fired = BUFFER_ITEMS(all->fired, FiredAlert) + number;
    AlertSubject subject = *all->subject;
    subject.query_context = worker->context;
    GError *error = NULL;
    if (!evidence_gather(&subject, fired->cause, fired->alert, &error))
        worker_fail(worker, error);
}

bool scan_run(const AlertSubject *subject, const ScanRange *range, Episode *episode,
              GPtrArray *alerts, GError **error)
{
    const RuleSettings loosest = {subject->rules, subject->sensitivity, subject->mode != SCAN_PAST};
    g_auto(Buffer) fired = {0};
    for (uint32_t i = hours_find(range->hits, range->from); i < range->hits->count; i++) {
        const HourCell *cell = &range->hits->cells[i];
        if (hour_start(cell->hour) >= range->reported.to)
            break;
        if (cell->count == 0 || !rule_may_find(range->hits, range->totals, cell->hour,
                                               &(RuleMoment){0}, episode, &loosest))
            continue;
        g_auto(HourScan) scan = {subject,
                                 range,
                                 episode,
                                 alerts,
                                 &fired,
                                 .sources = source_set_new(),
                                 .negative_sources = source_set_new()};
        if (!scan_hour(&scan, cell->hour, error))
            return false;
    }
    const ParallelLoop gathering = {BUFFER_COUNT(&fired, FiredAlert), gather_evidence,
                                    .data = &(FiredAlerts){subject, &fired}};
    return parallel_run_calls(subject->query_context, &gathering, error);
}
