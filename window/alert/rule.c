#include "window/alert/rule.h"

#include "window/alert/evidence.h"

#include <float.h>
#include <math.h>

static const int WINDOW_HOURS[RULE_WINDOWS] = {1, 6, DAY_HOURS};

/* Jeffreys' prior: a name never seen before is rare, not impossible. */
static const double PRIOR_HITS = 0.5;

static double log_factorial(int64_t number)
{
    int sign = 0;
    return lgamma_r((double)number + 1, &sign);
}

double rule_surprise(int64_t hits, int64_t total, double share)
{
    hits = MIN(hits, total);
    if ((double)hits <= (double)total * share)
        return 0;
    double log_first = log_factorial(total) - log_factorial(hits) - log_factorial(total - hits) +
                       (double)hits * log(share) + (double)(total - hits) * log1p(-share);
    /* Sums the terms of the binomial tail as multiples of the first. Above the mean each term is
     * smaller than the last, so the sum can stop once they are negligible. */
    double tail = 1;
    double term = 1;
    for (int64_t count = hits; count < total && term > FLT_EPSILON; count++) {
        term *= (double)(total - count) / (double)(count + 1) * share / (1 - share);
        tail += term;
    }
    return MAX(0, -(log_first + log(tail)) / G_LN10);
}

bool rule_compute_windows(const HourSeries *hits, const HourSeries *totals, Hour hour,
                          RuleWindow windows[RULE_WINDOWS])
{
    Hour end = hour + 1;
    Hour baseline_end = end - DAY_HOURS;
    Hour baseline_start = baseline_end - RULE_BASELINE_HOURS;
    Hour warm = baseline_end - RULE_WARM_UP_HOURS + 1;
    int64_t early_total = hours_sum(totals, baseline_start, warm).count;
    if (early_total == 0)
        return false;
    int64_t usual_total = early_total + hours_sum(totals, warm, baseline_end).count;
    int64_t usual_hits = MIN(hours_sum(hits, baseline_start, baseline_end).count, usual_total);
    double share = ((double)usual_hits + PRIOR_HITS) / ((double)usual_total + 2 * PRIOR_HITS);
    for (size_t i = 0; i < RULE_WINDOWS; i++) {
        RuleWindow *window = &windows[i];
        window->hours = WINDOW_HOURS[i];
        window->hits = hours_sum(hits, end - window->hours, end);
        window->total = hours_sum(totals, end - window->hours, end).count;
        window->expected = (double)window->total * share;
        window->surprise = rule_surprise(window->hits.count, window->total, share);
    }
    return true;
}

static bool stands_out(const RuleWindow *window, Sensitivity sensitivity)
{
    return window->hits.count >= sensitivity.sources && window->surprise > sensitivity.surprise &&
           (double)window->hits.count >= sensitivity.factor * window->expected;
}

bool rule_find_candidate(const HourSeries *hits, const HourSeries *totals, Hour hour,
                         Sensitivity sensitivity, RuleCandidate *candidate)
{
    candidate->hour = hour;
    if (hours_sum(hits, hour + 1 - DAY_HOURS, hour + 1).count < sensitivity.sources ||
        !rule_compute_windows(hits, totals, hour, candidate->windows))
        return false;
    for (size_t i = 0; i < RULE_WINDOWS; i++)
        if (stands_out(&candidate->windows[i], sensitivity))
            return true;
    return false;
}

static Selection selection_of(const RuleSubject *subject, Hour hour, const RuleWindow *window)
{
    return (Selection){subject->query,
                       subject->where,
                       {hour_start(hour + 1 - window->hours), hour_start(hour + 1)}};
}

static Alert *describe(const RuleSubject *subject, Hour hour, const RuleWindow *window,
                       GError **error)
{
    g_autoptr(Alert) alert = alert_new();
    alert->time = alert->fired_at = hour_start(hour);
    alert->query = g_strdup(query_text(subject->query));
    alert->where = subject->where ? g_strdup(query_text(subject->where)) : NULL;
    alert->hours = window->hours;
    alert->tally = (Tally){window->hits.count,
                           window->total,
                           {.sum = window->hits.tone_sum, .scored = window->hits.scored}};
    alert->expected = window->expected;
    alert->surprise = window->surprise;
    Selection selection = selection_of(subject, hour, window);
    if (!evidence_gather(subject->query_context, subject->snapshot, &selection, alert, error))
        return NULL;
    return g_steal_pointer(&alert);
}

bool rule_confirm(const RuleSubject *subject, const RuleCandidate *candidate, Hour *last_spike,
                  Alert **alert, GError **error)
{
    Sensitivity sensitivity = subject->sensitivity;
    Hour hour = candidate->hour;
    if (hour <= *last_spike)
        return true;
    const RuleWindow *strongest = NULL;
    for (size_t i = 0; i < RULE_WINDOWS; i++) {
        const RuleWindow *window = &candidate->windows[i];
        if (!stands_out(window, sensitivity) ||
            (strongest && strongest->surprise >= window->surprise))
            continue;
        Selection selection = selection_of(subject, hour, window);
        bool enough = false;
        if (!evidence_has_enough_sources(subject->query_context, subject->snapshot, &selection,
                                         sensitivity.sources, &enough, error))
            return false;
        if (enough)
            strongest = window;
    }
    if (!strongest)
        return true;
    if (alert && hour - *last_spike > RULE_QUIET_HOURS) {
        *alert = describe(subject, hour, strongest, error);
        if (!*alert)
            return false;
    }
    *last_spike = hour;
    return true;
}
