#include "window/alert/rule.h"

#include "window/alert/surprise.h"

#include <stdlib.h>

static const int WINDOW_HOURS[RULE_WINDOWS] = {1, 6, DAY_HOURS};

/* Jeffreys' prior: a name never seen before is rare, not impossible. */
static const double PRIOR_HITS = 0.5;

/* Stories about one event share its tone, so the negative share varies from day to day however many
 * stories there are. The baseline therefore counts for no more than this many. */
static const double TONE_WEIGHT_MAX = 50;

/* Within an episode, the excess must grow by this factor for another alert. */
static const double GROWTH = 4;

/* A new peak has this many times the hits of the busiest window as long in the day before. */
static const double PEAK_GROWTH = 1.5;

/* An alert is of bad news if this share of its scored stories is negative. */
static const double BAD_NEWS_SHARE = 0.5;

/* The tone has turned if this share of the scored stories since the last alert is negative. */
static const double TURNED_SHARE = 2.0 / 3;

/* Copies are discounted only if a finding has less than this multiple of the surprise that it
 * needs, so a story that many outlets carry is still a spike. Among more than DOUBTED_HITS_MAX
 * hits, copies are about as common as they were in the baseline. */
static const double DOUBTED_SURPRISE_FACTOR = 1.5;
enum {
    DOUBTED_HITS_MAX = 100
};

static double estimate_share(int64_t hits, int64_t total)
{
    return ((double)MIN(hits, total) + PRIOR_HITS) / ((double)total + 2 * PRIOR_HITS);
}

bool rule_history_init(RuleHistory *history, const HourSeries *hits, const HourSeries *totals,
                       Hour hour)
{
    Hour baseline_end = hour + 1 - DAY_HOURS;
    Hour baseline_start = baseline_end - RULE_BASELINE_HOURS;
    Hour warm = baseline_end - RULE_WARM_UP_HOURS + 1;
    int64_t early_total = hours_sum(totals, baseline_start, warm).count;
    if (early_total == 0)
        return false;
    HourCell usual = hours_sum(hits, baseline_start, baseline_end);
    /* The prior of the negative share is uniform, so a watch with no past has no usual tone. */
    double weight = (double)usual.scored + 2;
    *history = (RuleHistory){
        .hits = hits,
        .totals = totals,
        .hour = hour,
        .share =
            estimate_share(usual.count, early_total + hours_sum(totals, warm, baseline_end).count),
        .negative_share = ((double)usual.negative + 1) / weight,
        .negative_weight = MIN(weight, TONE_WEIGHT_MAX),
    };
    for (size_t i = 0; i < RULE_WINDOWS; i++) {
        Hour start = hour + 1 - WINDOW_HOURS[i];
        history->windows[i].hits = hours_sum(hits, start, hour);
        history->windows[i].total = hours_sum(totals, start, hour).count;
    }
    return true;
}

static HourCell add_cells(HourCell sum, const HourCell *cell, int sign)
{
    sum.count += sign * cell->count;
    sum.scored += sign * cell->scored;
    sum.negative += sign * cell->negative;
    sum.tone_sum += sign * cell->tone_sum;
    return sum;
}

static RuleWindow window_at(const RuleHistory *history, const RuleMoment *moment, size_t index)
{
    RuleWindow window = {.hours = WINDOW_HOURS[index],
                         .hits = add_cells(history->windows[index].hits, &moment->hits, 1),
                         .total = history->windows[index].total + moment->total};
    window.expected = (double)window.total * history->share;
    window.surprise = binomial_surprise(window.hits.count, window.total, history->share);
    return window;
}

bool rule_compute_windows(const HourSeries *hits, const HourSeries *totals, Hour hour,
                          RuleWindow windows[RULE_WINDOWS])
{
    RuleHistory history;
    if (!rule_history_init(&history, hits, totals, hour))
        return false;
    const RuleMoment end = {.hits = hours_sum(hits, hour, hour + 1),
                            .total = hours_sum(totals, hour, hour + 1).count};
    for (size_t i = 0; i < RULE_WINDOWS; i++)
        windows[i] = window_at(&history, &end, i);
    return true;
}

static bool is_far_above(const RuleWindow *window, double share, Sensitivity sensitivity)
{
    return window->hits.count >= sensitivity.sources &&
           (double)window->hits.count >= sensitivity.factor * share * (double)window->total &&
           binomial_surprise(window->hits.count, window->total, share) > sensitivity.surprise;
}

static double excess_of(const RuleWindow *window)
{
    return (double)window->hits.count - window->expected;
}

static double negative_excess_of(const RuleHistory *history, const HourCell *hits)
{
    return (double)hits->negative - history->negative_share * (double)hits->scored;
}

static double tone_surprise(const RuleHistory *history, const HourCell *hits)
{
    return beta_binomial_surprise(hits->negative, hits->scored, history->negative_share,
                                  history->negative_weight);
}

static bool is_more_negative(const RuleHistory *history, const HourCell *hits,
                             Sensitivity sensitivity)
{
    return hits->negative >= sensitivity.sources &&
           negative_excess_of(history, hits) >= sensitivity.tone_shift * (double)hits->scored;
}

static bool tone_stands_out(const RuleHistory *history, const HourCell *hits,
                            Sensitivity sensitivity)
{
    return is_more_negative(history, hits, sensitivity) &&
           tone_surprise(history, hits) > sensitivity.surprise;
}

static bool is_in_episode(const Episode *episode, Hour hour)
{
    return hour - episode->last_unusual <= RULE_QUIET_HOURS;
}

/* One window at one moment, with all that the tests consult. */
typedef struct {
    const RuleHistory *history;
    const RuleMoment *moment;
    const Episode *episode; /* NULL if none is under way */
    const RuleSettings *settings;
    RuleWindow window;
    Hour start;
} Trial;

static bool has_grown(const Trial *trial, double excess, double reported)
{
    return trial->settings->is_backfill ? excess > reported : excess >= GROWTH * reported;
}

/* A long episode may hold a day that is far worse than the one before, yet not GROWTH times the
 * last alert. A window as long must lie between that alert and this one, or the rest of the alert's
 * own burst would be reported as a second. */
static bool is_new_peak(const Trial *trial)
{
    const RuleHistory *history = trial->history;
    const RuleWindow *window = &trial->window;
    Hour from = trial->start - DAY_HOURS;
    if (from < trial->episode->first_hour ||
        trial->start - window->hours < hour_of(trial->episode->fired_at))
        return false;
    for (Hour first = from; first + window->hours <= trial->start; first++) {
        int64_t earlier = hours_sum(history->hits, first, first + window->hours).count;
        if ((double)window->hits.count < PEAK_GROWTH * (double)earlier)
            return false;
    }
    double share = estimate_share(hours_sum(history->hits, from, trial->start).count,
                                  hours_sum(history->totals, from, trial->start).count);
    return is_far_above(window, share, trial->settings->sensitivity);
}

static bool test_spike(const Trial *trial, RuleFinding *finding)
{
    const Episode *episode = trial->episode;
    if (!(trial->settings->rules & RULE_SPIKE) ||
        !is_far_above(&trial->window, trial->history->share, trial->settings->sensitivity))
        return false;
    finding->surprise = trial->window.surprise;
    if (episode &&
        (has_grown(trial, excess_of(&trial->window), episode->excess) || is_new_peak(trial)))
        finding->escalation = ESCALATION_GREW;
    return true;
}

static bool test_tone(const Trial *trial, RuleFinding *finding)
{
    const Episode *episode = trial->episode;
    const HourCell *hits = &trial->window.hits;
    if (!(trial->settings->rules & RULE_TONE) ||
        !tone_stands_out(trial->history, hits, trial->settings->sensitivity))
        return false;
    finding->surprise = tone_surprise(trial->history, hits);
    if (episode && episode->negative_excess <= 0)
        finding->escalation = ESCALATION_TURNED;
    else if (episode &&
             has_grown(trial, negative_excess_of(trial->history, hits), episode->negative_excess))
        finding->escalation = ESCALATION_GREW;
    return true;
}

/* The hits that arrived after the last alert, and are dated before its hour. A feed may be slow, or
 * the alert's own story may have been dated ahead. Only the longest window takes them in. */
static HourCell late_hits(const Trial *trial)
{
    const Episode *episode = trial->episode;
    Hour alerted = hour_of(episode->fired_at);
    if (!episode->knows_earlier_hours || trial->window.hours != DAY_HOURS ||
        trial->start >= alerted)
        return (HourCell){0};
    HourCell present = hours_sum(trial->history->hits, alerted + 1 - DAY_HOURS, alerted);
    HourCell late = add_cells(present, &episode->earlier_hours, -1);
    /* If stories have been withdrawn or scored anew, the difference says nothing. */
    return late.negative >= 0 && late.scored >= late.negative ? late : (HourCell){0};
}

/* A watch that is seldom in the news has too little past for the tone rule. Once it has fired, a
 * clear majority of negative stories is enough. */
static bool test_turn(const Trial *trial, RuleFinding *finding)
{
    const Episode *episode = trial->episode;
    if (!episode || episode->negative_excess > 0)
        return false;
    const HourCell late = late_hits(trial);
    HourCell fresh = add_cells(trial->window.hits, &late, 1);
    Hour alerted = hour_of(episode->fired_at);
    if (trial->start <= alerted) {
        HourCell earlier = hours_sum(trial->history->hits, trial->start, alerted);
        fresh = add_cells(add_cells(fresh, &earlier, -1), &episode->hour_so_far, -1);
    }
    if (!is_more_negative(trial->history, &fresh, trial->settings->sensitivity) ||
        (double)fresh.negative < TURNED_SHARE * (double)fresh.scored)
        return false;
    finding->surprise = tone_surprise(trial->history, &trial->window.hits);
    finding->escalation = ESCALATION_TURNED;
    return true;
}

/* An escalation is caused by the stories that came after the last alert. If it has the same time,
 * or is a turn with late negative hits, they cannot be told from the others by their times. */
static int64_t start_of_cause(const Trial *trial, const RuleFinding *finding)
{
    int64_t start = hour_start(trial->start);
    if (finding->escalation == ESCALATION_NONE || trial->moment->time <= trial->episode->fired_at ||
        (finding->test == TEST_TURN && late_hits(trial).negative > 0))
        return start;
    return MAX(start, trial->episode->fired_at + 1);
}

/* Findings that fire come first. A turn of tone says more than growth does, and otherwise the order
 * is that of the tests, and then the most surprising window. */
static int compare_findings(const void *first, const void *second)
{
    const RuleFinding *a = first;
    const RuleFinding *b = second;
    if (a->fires != b->fires)
        return a->fires ? -1 : 1;
    if (a->escalation != b->escalation)
        return a->escalation > b->escalation ? -1 : 1;
    if (a->test == b->test && a->surprise != b->surprise)
        return a->surprise > b->surprise ? -1 : 1;
    return (int)a->number - (int)b->number;
}

size_t rule_find(const RuleHistory *history, const RuleMoment *moment, const Episode *episode,
                 const RuleSettings *settings, RuleFinding findings[RULE_FINDINGS])
{
    static bool (*const tests[RULE_TESTS])(const Trial *, RuleFinding *) = {
        [TEST_SPIKE] = test_spike, [TEST_TONE] = test_tone, [TEST_TURN] = test_turn};
    size_t count = 0;
    for (size_t i = 0; i < RULE_WINDOWS; i++) {
        const Trial trial = {.history = history,
                             .moment = moment,
                             .episode = is_in_episode(episode, history->hour) ? episode : NULL,
                             .settings = settings,
                             .window = window_at(history, moment, i),
                             .start = history->hour + 1 - WINDOW_HOURS[i]};
        for (RuleTest test = 0; test < RULE_TESTS; test++) {
            RuleFinding finding = {
                .number = test * RULE_WINDOWS + (unsigned)i, .test = test, .window = trial.window};
            if (!tests[test](&trial, &finding))
                continue;
            finding.fires = !trial.episode || finding.escalation != ESCALATION_NONE;
            finding.since = start_of_cause(&trial, &finding);
            if (finding.fires || history->hour > episode->last_unusual)
                findings[count++] = finding;
        }
    }
    qsort(findings, count, sizeof *findings, compare_findings);
    return count;
}

bool rule_may_find(const HourSeries *hits, const HourSeries *totals, Hour hour,
                   const RuleMoment *tested, const Episode *episode, const RuleSettings *settings)
{
    RuleHistory history;
    if (!(settings->rules & (RULE_SPIKE | RULE_TONE)) || hour < hour_of(episode->fired_at) ||
        hours_sum(hits, hour + 1 - DAY_HOURS, hour + 1).count < settings->sensitivity.sources ||
        !rule_history_init(&history, hits, totals, hour))
        return false;
    /* At best, the hour's remaining hits came before its other stories, the negative ones first. */
    RuleMoment best = {.time = hour_start(hour + 1) - 1, .hits = hours_sum(hits, hour, hour + 1)};
    best.total = best.hits.count + tested->total - tested->hits.count;
    best.hits.scored = best.hits.negative + tested->hits.scored - tested->hits.negative;
    RuleFinding findings[RULE_FINDINGS];
    return rule_find(&history, &best, episode, settings, findings) > 0;
}

bool rule_doubts(const RuleFinding *finding, const RuleSettings *settings)
{
    return finding->fires && finding->escalation == ESCALATION_NONE &&
           finding->window.hits.count <= DOUBTED_HITS_MAX &&
           finding->surprise < DOUBTED_SURPRISE_FACTOR * settings->sensitivity.surprise;
}

bool rule_holds_without(const RuleHistory *history, const RuleFinding *finding, int64_t copies,
                        const RuleSettings *settings)
{
    const RuleWindow *window = &finding->window;
    const HourCell rest = {.scored = window->hits.scored - (int32_t)copies,
                           .negative = window->hits.negative - (int32_t)copies};
    double surprise =
        finding->test == TEST_SPIKE
            ? binomial_surprise(window->hits.count - copies, window->total - copies, history->share)
            : tone_surprise(history, &rest);
    return surprise > settings->sensitivity.surprise;
}

void rule_accept(const RuleHistory *history, const RuleMoment *moment, const RuleFinding *finding,
                 const RuleSettings *settings, Episode *episode)
{
    if (!is_in_episode(episode, history->hour))
        *episode = (Episode){.first_hour = history->hour, .last_unusual = history->hour};
    episode->last_unusual = MAX(episode->last_unusual, history->hour);
    if (!finding->fires)
        return;
    episode->fired_at = moment->time;
    episode->hour_so_far = moment->hits;
    episode->knows_earlier_hours = true;
    episode->earlier_hours = history->windows[RULE_WINDOWS - 1].hits;
    const HourCell *reported = &finding->window.hits;
    bool is_bad_news = finding->test != TEST_SPIKE ||
                       (reported->negative > 0 &&
                        (double)reported->negative >= BAD_NEWS_SHARE * (double)reported->scored);
    /* The least excess keeps a small alert from being outgrown by chance. */
    double excess = settings->sensitivity.sources;
    double negative_excess = excess;
    for (size_t i = 0; i < RULE_WINDOWS; i++) {
        RuleWindow window = window_at(history, moment, i);
        excess = MAX(excess, excess_of(&window));
        negative_excess = MAX(negative_excess, negative_excess_of(history, &window.hits));
    }
    episode->excess = MAX(episode->excess, excess);
    if (is_bad_news || episode->negative_excess > 0)
        episode->negative_excess = MAX(episode->negative_excess, negative_excess);
}

Alert *rule_describe(const RuleHistory *history, const RuleMoment *moment,
                     const RuleFinding *finding, const RuleSettings *settings)
{
    const RuleWindow *window = &finding->window;
    const HourCell *hits = &window->hits;
    Alert *alert = alert_new();
    bool is_tone = finding->test != TEST_SPIKE && settings->rules & RULE_TONE;
    alert->kind = is_tone ? ALERT_TONE : ALERT_SPIKE;
    alert->escalation = finding->escalation;
    alert->fired_at = moment->time;
    alert->time = hour_start(history->hour);
    alert->hours = window->hours;
    alert->tally =
        (Tally){hits->count,
                window->total,
                {.sum = hits->tone_sum, .scored = hits->scored, .negative = hits->negative}};
    alert->expected = window->expected;
    alert->expected_negative = history->negative_share * (double)hits->scored;
    alert->surprise = is_tone ? finding->surprise : window->surprise;
    return alert;
}
