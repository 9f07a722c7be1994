/* The rules as arithmetic, on hourly counts that the tests make up. */
#include "window/alert/rule.h"

#include "tests/support/testing.h"
#include "window/alert/surprise.h"

#include <math.h>

enum {
    HOURLY_TOTAL = 200,
    USUAL_HITS = 4,
    USUAL_NEGATIVE = 1,
};

typedef struct {
    RuleSettings settings;
    HourSeries hits;
    HourSeries totals;
    Hour hour; /* the next one */
    Episode episode;
    GString *alerts; /* a word for each: its kind, and any escalation */
    int count;
} Feed;

static void feed_clear(Feed *feed)
{
    hours_clear(&feed->hits);
    hours_clear(&feed->totals);
    g_string_free(feed->alerts, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Feed, feed_clear)

static RuleMoment add_hour(Feed *feed, int hits, int negative)
{
    HourCell *cell = hours_last(&feed->hits, feed->hour);
    *cell = (HourCell){.hour = feed->hour, .count = hits, .scored = hits, .negative = negative};
    hours_last(&feed->totals, feed->hour)->count = HOURLY_TOTAL;
    return (RuleMoment){hour_start(++feed->hour) - 1, *cell, HOURLY_TOTAL};
}

/* Adds that many hours, and tests each at its end. */
static void feed_hours(Feed *feed, int hours, int hits, int negative)
{
    for (int i = 0; i < hours; i++) {
        RuleMoment moment = add_hour(feed, hits, negative);
        RuleHistory history;
        RuleFinding findings[RULE_FINDINGS];
        if (!rule_history_init(&history, &feed->hits, &feed->totals, feed->hour - 1) ||
            !rule_find(&history, &moment, &feed->episode, &feed->settings, findings))
            continue;
        rule_accept(&history, &moment, findings, &feed->settings, &feed->episode);
        if (!findings->fires)
            continue;
        g_autoptr(Alert) alert = rule_describe(&history, &moment, findings, &feed->settings);
        g_string_append_printf(feed->alerts, "%s%s%s%s", feed->count++ ? " " : "",
                               alert_kind_name(alert->kind), alert->escalation ? "-" : "",
                               alert_escalation_name(alert->escalation) ?: "");
    }
}

static Feed feed_with_past(unsigned rules, int hits, int negative)
{
    Feed feed = {.settings = {.rules = rules, .sensitivity = SENSITIVITY_NORMAL},
                 .episode = EPISODE_NONE,
                 .alerts = g_string_new(NULL)};
    feed_hours(&feed, RULE_BASELINE_HOURS, hits, negative);
    return feed;
}

static void surprise_is_the_binomial_tail(NO_STATE)
{
    assert_true(fabs(binomial_surprise(10, 10, 0.1) - 10) < 1e-6);
    assert_true(fabs(binomial_surprise(8, 10, 0.5) + log10(56.0 / 1024)) < 1e-6);
    assert_true(fabs(binomial_surprise(1, 1000, 1e-6) + log10(1 - pow(1 - 1e-6, 1000))) < 1e-6);
    assert_true(binomial_surprise(5, 10, 0.5) == 0);
    assert_true(binomial_surprise(0, 0, 0.5) == 0);
    assert_true(isfinite(binomial_surprise(40000000, 50000000, 1e-9)));
}

static void an_uncertain_share_is_less_surprising(NO_STATE)
{
    /* Under a uniform prior, each of the 11 counts is as likely as another. */
    assert_true(fabs(beta_binomial_surprise(8, 10, 0.5, 2) + log10(3.0 / 11)) < 1e-6);
    assert_true(fabs(beta_binomial_surprise(3, 3, 0.2, 5) + log10(1.0 / 35)) < 1e-6);
    assert_true(fabs(beta_binomial_surprise(8, 10, 0.5, 1e7) - binomial_surprise(8, 10, 0.5)) <
                1e-4);
    assert_true(beta_binomial_surprise(2, 10, 0.2, 50) == 0);
    assert_true(isfinite(beta_binomial_surprise(900000, 1000000, 1e-6, 50)));
}

static void bad_news_fires_at_the_usual_volume(NO_STATE)
{
    g_auto(Feed) feed = feed_with_past(RULES_DEFAULT, USUAL_HITS, USUAL_NEGATIVE);
    feed_hours(&feed, 5, USUAL_HITS, USUAL_HITS);
    assert_string_equal(feed.alerts->str, "tone");
    g_auto(Feed) without = feed_with_past(RULE_SPIKE, USUAL_HITS, USUAL_NEGATIVE);
    feed_hours(&without, 5, USUAL_HITS, USUAL_HITS);
    assert_string_equal(without.alerts->str, "");
}

static void tone_is_judged_against_the_watch_s_own_past(NO_STATE)
{
    g_auto(Feed) grim = feed_with_past(RULE_TONE, 10, 8);
    feed_hours(&grim, DAY_HOURS, 10, 9);
    assert_string_equal(grim.alerts->str, "");
    g_auto(Feed) unknown = feed_with_past(RULE_TONE, 0, 0);
    feed_hours(&unknown, 1, 20, 20);
    assert_string_equal(unknown.alerts->str, "");
    g_auto(Feed) large = feed_with_past(RULE_TONE, 200, 2);
    feed_hours(&large, DAY_HOURS, 200, 40);
    assert_string_equal(large.alerts->str, "");
}

/* Each day has a negative share of its own, from 15% to 35%, as the news of the day would give. */
static void the_usual_swings_of_tone_seldom_fire(NO_STATE)
{
    const int volumes[] = {1, 5, 100};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(volumes); i++) {
        g_auto(Feed) feed = feed_with_past(RULE_TONE, 0, 0);
        double share = 0;
        for (int hour = 0; hour < 365 * DAY_HOURS; hour++) {
            if (hour % DAY_HOURS == 0)
                share = g_rand_double_range(random, 0.15, 0.35);
            int negative = 0;
            for (int hit = 0; hit < volumes[i]; hit++)
                negative += g_rand_double(random) < share;
            feed_hours(&feed, 1, volumes[i], negative);
        }
        assert_in_range(feed.count, 0, 12);
    }
}

static void a_turn_of_tone_fires_once_under_either_rule(NO_STATE)
{
    const unsigned rules[] = {RULES_DEFAULT, RULE_SPIKE};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_auto(Feed) feed = feed_with_past(rules[i], 0, 0);
        feed_hours(&feed, 1, 3, 0);
        feed_hours(&feed, 1, 2, 2);
        assert_string_equal(feed.alerts->str, "spike");
        feed_hours(&feed, 2, 3, 3);
        assert_string_equal(feed.alerts->str, i ? "spike spike-turned" : "spike tone-turned");
    }
    g_auto(Feed) bad = feed_with_past(RULES_DEFAULT, 0, 0);
    feed_hours(&bad, 3, 3, 3);
    assert_string_equal(bad.alerts->str, "spike");
}

static void a_long_crisis_does_not_hide_its_worst_day(NO_STATE)
{
    g_auto(Feed) feed = feed_with_past(RULES_DEFAULT, 1, 0);
    feed_hours(&feed, 2 * DAY_HOURS, 8, 0);
    g_string_truncate(feed.alerts, 0);
    feed_hours(&feed, 3 * DAY_HOURS, 8, 0);
    assert_string_equal(feed.alerts->str, "");
    feed_hours(&feed, 3 * DAY_HOURS, 18, 0);
    assert_string_equal(feed.alerts->str, " spike-grew");

    g_auto(Feed) recent = feed_with_past(RULES_DEFAULT, 1, 0);
    feed_hours(&recent, 3 * DAY_HOURS, 8, 0);
    g_string_truncate(recent.alerts, 0);
    feed_hours(&recent, 4, 8, 8);
    feed_hours(&recent, DAY_HOURS, 20, 0);
    assert_string_equal(recent.alerts->str, " tone-turned spike-grew");
}

/* The stories of a random hour come in a random order. Whatever is found after one of them must
 * have been allowed for by the hour's sums. */
static void the_sums_rule_out_no_finding(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(Feed) feed = feed_with_past(RULES_DEFAULT, USUAL_HITS, USUAL_NEGATIVE);
    int found = 0;
    int ruled_out = 0;
    for (int round = 0; round < 500; round++) {
        double share = round % 50 < 45 ? 0.02 : g_rand_double(random) / 4;
        double bad = g_rand_double(random) * (round % 100 < 50 ? 0.5 : 1);
        RuleMoment moments[HOURLY_TOTAL + 1] = {{.time = hour_start(feed.hour)}};
        for (int i = 1; i <= HOURLY_TOTAL; i++) {
            RuleMoment *moment = &moments[i];
            *moment = (RuleMoment){moments[i - 1].time + 1, moments[i - 1].hits, i};
            bool is_hit = g_rand_double(random) < share;
            moment->hits.count = moment->hits.scored += is_hit;
            moment->hits.negative += is_hit && g_rand_double(random) < bad;
        }
        const Episode before = feed.episode;
        feed_hours(&feed, 1, moments[HOURLY_TOTAL].hits.scored,
                   moments[HOURLY_TOTAL].hits.negative);
        int tested = g_rand_int_range(random, 0, HOURLY_TOTAL);
        bool may = rule_may_find(&feed.hits, &feed.totals, feed.hour - 1, &moments[tested], &before,
                                 &feed.settings);
        ruled_out += !may;
        RuleHistory history;
        RuleFinding findings[RULE_FINDINGS];
        assert_true(rule_history_init(&history, &feed.hits, &feed.totals, feed.hour - 1));
        for (int i = tested + 1; i <= HOURLY_TOTAL; i++) {
            bool finds = rule_find(&history, &moments[i], &before, &feed.settings, findings) > 0;
            assert_true(may || !finds);
            found += finds;
        }
    }
    assert_true(found > 0 && ruled_out > 100);
}

static void sensitivity_moves_every_threshold(NO_STATE)
{
    Sensitivity low;
    Sensitivity normal;
    Sensitivity high;
    assert_true(sensitivity_parse("low", &low, NULL) && sensitivity_parse(NULL, &normal, NULL) &&
                sensitivity_parse("2", &high, NULL));
    assert_true(normal.surprise == 3 && normal.factor == 2 && normal.sources == 3);
    assert_true(low.surprise > 3 && low.factor > 2 && low.sources > 3 &&
                low.tone_shift > normal.tone_shift);
    assert_true(high.surprise < 3 && high.factor < 2 && high.sources == 2);
    const char *const wrong[] = {"", "0", "-1", "nan", "1x", "extreme", "11"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(sensitivity_parse(wrong[i], &low, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(surprise_is_the_binomial_tail),
        cmocka_unit_test(an_uncertain_share_is_less_surprising),
        cmocka_unit_test(bad_news_fires_at_the_usual_volume),
        cmocka_unit_test(tone_is_judged_against_the_watch_s_own_past),
        cmocka_unit_test(the_usual_swings_of_tone_seldom_fire),
        cmocka_unit_test(a_turn_of_tone_fires_once_under_either_rule),
        cmocka_unit_test(a_long_crisis_does_not_hide_its_worst_day),
        cmocka_unit_test(the_sums_rule_out_no_finding),
        cmocka_unit_test(sensitivity_moves_every_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
