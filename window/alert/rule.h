/* The `spike` and `tone` rules and their escalation (docs/alerts.md), as arithmetic on counts.
 * Nothing here reads a story: scan.h applies the rules to the stories, one at a time. */
#pragma once

#include "window/alert/alert.h"
#include "window/alert/alerting.h"
#include "window/alert/sensitivity.h"
#include "window/hourly/hours.h"

enum {
    RULE_WINDOWS = 3,
    RULE_BASELINE_HOURS = 28 * DAY_HOURS,
    RULE_WARM_UP_HOURS = 3 * DAY_HOURS,
    /* An episode ends after this many hours in which nothing stands out. */
    RULE_QUIET_HOURS = DAY_HOURS,
};

/* The counts of the trailing `hours`, and how they compare with the baseline. */
typedef struct {
    int hours;
    HourCell hits;
    int64_t total;
    double expected;
    double surprise;
} RuleWindow;

/* Computes the windows that end with `hour`, shortest first. Returns false during the warm-up, when
 * there is too little history for a baseline. */
bool rule_compute_windows(const HourSeries *hits, const HourSeries *totals, Hour hour,
                          RuleWindow windows[RULE_WINDOWS]);

/* An episode begins with an alert, and lasts until a quiet day. Within it, a query fires again only
 * if the news outgrows what has been reported. This describes a query's latest episode. */
typedef struct {
    Hour first_hour;
    Hour last_unusual;      /* the last hour in which a window stood out */
    int64_t fired_at;       /* of the last alert */
    HourCell hour_so_far;   /* the hits of that alert's hour, up to `fired_at` */
    double excess;          /* the most hits above the expected that an alert has seen */
    double negative_excess; /* the same for negative hits; 0 if no alert has been of bad news */
    /* The hits that the alert's longest window had before its hour, if they are known. Any more
     * that those hours have now came late, and are news to the user. */
    bool knows_earlier_hours;
    HourCell earlier_hours;
} Episode;

#define EPISODE_NONE ((Episode){.last_unusual = HOUR_NO_START, .fired_at = TIME_NO_START})

typedef struct {
    unsigned rules; /* a set of AlertRule */
    Sensitivity sensitivity;
    /* The stories did not arrive live, so no alert will be sent. Any growth then counts as an
     * escalation, which keeps the episode as large as the news that the user has already. */
    bool is_backfill;
} RuleSettings;

/* What the rules need of the time before an hour. It borrows the series. */
typedef struct {
    const HourSeries *hits;
    const HourSeries *totals;
    Hour hour;
    double share;          /* of all stories that are hits, in the baseline */
    double negative_share; /* of the scored hits that are negative, in the baseline */
    double negative_weight;
    struct {
        HourCell hits; /* in the window's hours before `hour` */
        int64_t total;
    } windows[RULE_WINDOWS];
} RuleHistory;

/* Returns false during the warm-up. */
bool rule_history_init(RuleHistory *history, const HourSeries *hits, const HourSeries *totals,
                       Hour hour);

/* The counts of an hour from its start up to `time`, which is that of a hit. */
typedef struct {
    int64_t time;
    HourCell hits;
    int64_t total;
} RuleMoment;

typedef enum {
    TEST_SPIKE,
    TEST_TONE,
    TEST_TURN, /* the stories since an alert are negative, and its own were not */
    RULE_TESTS,
    RULE_FINDINGS = RULE_TESTS * RULE_WINDOWS,
} RuleTest;

/* A window that passes a test. It counts only if its stories also come from enough sources. */
typedef struct {
    unsigned number; /* below RULE_FINDINGS, and the same for the same test and window */
    RuleTest test;
    RuleWindow window;
    double surprise;
    bool fires; /* otherwise it only prolongs the episode */
    Escalation escalation;
    /* The stories that caused it are the hits from this time on, and of those only the negative
     * ones unless the test is TEST_SPIKE. */
    int64_t since;
} RuleFinding;

/* Lists the findings that would change the episode, the most telling first, and returns their
 * number. More hits, a lower total or fewer hits that are not negative never make it return 0. */
size_t rule_find(const RuleHistory *history, const RuleMoment *moment, const Episode *episode,
                 const RuleSettings *settings, RuleFinding findings[RULE_FINDINGS]);

/* Whether rule_find may find anything in the hour after the moment `tested`, which is zero for the
 * hour's start. It needs only the hourly sums, so most hours' stories are never read. */
bool rule_may_find(const HourSeries *hits, const HourSeries *totals, Hour hour,
                   const RuleMoment *tested, const Episode *episode, const RuleSettings *settings);

/* Whether a finding could be owed to copies of one story, which are no independent evidence. */
bool rule_doubts(const RuleFinding *finding, const RuleSettings *settings);

/* Whether a doubtful finding still passes its test without `copies` of the hits that caused it. */
bool rule_holds_without(const RuleHistory *history, const RuleFinding *finding, int64_t copies,
                        const RuleSettings *settings);

/* Updates the episode for a finding that has enough sources. */
void rule_accept(const RuleHistory *history, const RuleMoment *moment, const RuleFinding *finding,
                 const RuleSettings *settings, Episode *episode);

/* Returns a new alert with the finding's numbers, and no query, sources or stories. */
Alert *rule_describe(const RuleHistory *history, const RuleMoment *moment,
                     const RuleFinding *finding, const RuleSettings *settings);
