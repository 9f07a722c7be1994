#include "window/digest/digest.h"

#include "base/error.h"
#include "index/query/joint_tone.h"
#include "index/query/parallel.h"
#include "window/alert/rule.h"
#include "window/alert/surprise.h"
#include "window/watch/references.h"

/* A share that has never been seen is taken to be rare, not impossible. */
static const double PRIOR_HITS = 0.5;

static TimeRange usual_range(const DigestRequest *request)
{
    return (TimeRange){request->range.from - RULE_BASELINE_HOURS * HOUR_MS, request->range.from};
}

/* Finds what the order of the entries depends on. */
static bool count_entry(const DigestRequest *request, const ParsedWatch *parsed, DigestEntry *entry,
                        GError **error)
{
    Selection current = {parsed->query, parsed->where, request->range};
    Selection usual = {parsed->query, parsed->where, usual_range(request)};
    entry->is_counted = tally_snapshot(request->query_context, request->snapshot, &current, false,
                                       &entry->tally, error) &&
                        tally_snapshot(request->query_context, request->snapshot, &usual, false,
                                       &entry->usual, error);
    if (entry->is_counted && entry->usual.total > 0) {
        double share = ((double)MIN(entry->usual.hits, entry->usual.total) + PRIOR_HITS) /
                       ((double)entry->usual.total + 2 * PRIOR_HITS);
        entry->surprise = binomial_surprise(entry->tally.hits, entry->tally.total, share);
    }
    return entry->is_counted;
}

/* Finds what needs the text of the range's stories. */
static bool describe_entry(const DigestRequest *request, const ParsedWatch *parsed,
                           DigestEntry *entry, GError **error)
{
    if (entry->tally.hits == 0)
        return true;
    QueryContext *context = request->query_context;
    Selection current = {parsed->query, parsed->where, request->range};
    Tally scored;
    if (!tally_snapshot(context, request->snapshot, &current, true, &scored, error))
        return false;
    entry->tally.tone = scored.tone;
    if (request->storylines == 0)
        return true;
    const StorylineOptions options = {.limit = request->storylines, .tone = true};
    entry->storylines = storylines_find(context, request->snapshot, &current, &options, error);
    return entry->storylines != NULL;
}

typedef bool (*EntryStep)(const DigestRequest *request, const ParsedWatch *parsed,
                          DigestEntry *entry, GError **error);

/* One step for every entry. */
typedef struct {
    const DigestRequest *request;
    EntryStep step;
    GArray *entries;
} DigestPass;

static void run_step(Worker *worker, size_t number, void *data)
{
    const DigestPass *pass = data;
    DigestEntry *entry = &g_array_index(pass->entries, DigestEntry, number);
    DigestRequest request = *pass->request;
    request.query_context = worker->context;
    g_auto(ParsedWatch) parsed = {0};
    g_autoptr(GError) cause = NULL;
    if (entry->error ||
        (parsed_watch_init(&parsed, entry->watch, request.where, request.corpus, &cause) &&
         pass->step(&request, &parsed, entry, &cause)))
        return;
    if (g_error_matches(cause, TIDINGS_ERROR, ERROR_UNAVAILABLE))
        worker_fail(worker, g_steal_pointer(&cause));
    else
        entry->error = g_strdup(cause->message);
}

static bool run_pass(const DigestRequest *request, EntryStep step, GArray *entries, GError **error)
{
    DigestPass pass = {request, step, entries};
    return parallel_run_calls(request->query_context,
                              &(ParallelLoop){entries->len, run_step, .data = &pass}, error);
}

/* The weeks before the range take most of a digest's time, so their tone is found for all watches
 * together. */
static bool add_usual_tones(const DigestRequest *request, GArray *entries, GError **error)
{
    g_autofree ParsedWatch *parsed = g_new0(ParsedWatch, entries->len);
    g_autofree ToneRequest *tones = g_new0(ToneRequest, entries->len);
    g_autoptr(GPtrArray) wanting = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        DigestEntry *entry = &g_array_index(entries, DigestEntry, i);
        if (entry->tally.tone.scored &&
            parsed_watch_init(&parsed[i], entry->watch, request->where, request->corpus, NULL)) {
            tones[wanting->len] = (ToneRequest){parsed[i].query, .where = parsed[i].where};
            g_ptr_array_add(wanting, entry);
        }
    }
    bool summed = joint_tone_sum(request->query_context, request->snapshot, usual_range(request),
                                 tones, wanting->len, error);
    for (guint i = 0; i < wanting->len; i++) {
        DigestEntry *entry = wanting->pdata[i];
        g_autoptr(GError) failure = tones[i].failure;
        if (!failure)
            entry->usual.tone = tones[i].tone;
        else if (!entry->error)
            entry->error = g_strdup(failure->message);
    }
    for (guint i = 0; i < entries->len; i++)
        parsed_watch_clear(&parsed[i]);
    return summed;
}

static GPtrArray *list_alerts(const DigestRequest *request, const Watch *watch)
{
    GPtrArray *alerts = g_ptr_array_new();
    for (guint i = 0; i < request->alerts->len; i++) {
        Alert *alert = request->alerts->pdata[i];
        if (alert->kind != ALERT_STORY && alert->fired_at >= request->range.from &&
            alert->fired_at < request->range.to && g_str_equal(alert->watch, watch->name))
            g_ptr_array_add(alerts, alert);
    }
    return alerts;
}

static int compare_entries(const void *a, const void *b)
{
    const DigestEntry *first = a;
    const DigestEntry *second = b;
    if (first->is_counted != second->is_counted)
        return first->is_counted ? 1 : -1;
    if ((first->alerts->len > 0) != (second->alerts->len > 0))
        return first->alerts->len > 0 ? -1 : 1;
    if (first->surprise != second->surprise)
        return first->surprise > second->surprise ? -1 : 1;
    if (first->tally.hits != second->tally.hits)
        return first->tally.hits > second->tally.hits ? -1 : 1;
    return strcmp(first->watch->name, second->watch->name);
}

static void clear_entry(void *pointer)
{
    DigestEntry *entry = pointer;
    g_free(entry->error);
    g_ptr_array_unref(entry->alerts);
    g_clear_pointer(&entry->storylines, g_array_unref);
}

GArray *digest_make(const DigestRequest *request, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(DigestEntry));
    g_array_set_clear_func(entries, clear_entry);
    for (guint i = 0; i < request->watches->len; i++) {
        const Watch *watch = request->watches->pdata[i];
        DigestEntry entry = {.watch = watch, .alerts = list_alerts(request, watch)};
        g_array_append_val(entries, entry);
    }
    if (!run_pass(request, count_entry, entries, error))
        return NULL;
    g_array_sort(entries, compare_entries);
    if (request->limit && request->limit < entries->len)
        g_array_set_size(entries, (guint)request->limit);
    if (request->corpus != CORPUS_NGRAMS && !(run_pass(request, describe_entry, entries, error) &&
                                              add_usual_tones(request, entries, error)))
        return NULL;
    return g_steal_pointer(&entries);
}
