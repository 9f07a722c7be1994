#include "index/time/parse.h"

#include "tests/support/testing.h"

/* Asserts that `text` gives `expected`: a time in ISO 8601, or the reason for its refusal. */
static void check(const char *text, TimeRules rules, const char *expected)
{
    int64_t time = 0;
    TimeStatus status = time_parse(slice_of(text), &rules, &time);
    g_autofree char *found = NULL;
    if (status == TIME_PARSED) {
        g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
        g_autoptr(GDateTime) moment = g_date_time_add(epoch, time * G_TIME_SPAN_MILLISECOND);
        found = g_date_time_format_iso8601(moment);
    } else {
        found = time_parse_explain(slice_of(text), status);
    }
    if (!strstr(found, expected))
        fail_msg("%s: expected %s, got %s", text, expected, found);
}

static void one_moment_is_read_in_every_form(NO_STATE)
{
    const char *const forms[] = {
        "1696122653",
        "1696122653000",
        "1696122653000000",
        "1696122653000000001",
        "1.696122653e9",
        "1.696122653E+12",
        "1696122653000.0",
        "20231001T011053Z",
        "20231001011053",
        "2023-10-01 01:10:53",
        " 2023-10-01T01:10:53Z\n",
        "2023-10-01t01:10:53z",
        "2023-10-01T03:10:53+02:00",
        "2023-09-30T20:10:53.000-0500",
        "2023-10-01 06:40:53 +05:30",
        "2023-10-01 01:10:53+00",
        "2023-10-01 01:10:53 UTC",
        "2023-10-01 03:10:53 +0200 CEST",
        "2023-10-01T03:10:53+02:00[Europe/Paris]",
        "Sun, 01 Oct 2023 03:10:53 +0200",
        "Sat, 30 Sep 23 21:10:53 EDT",
        "Sun Oct 01 01:10:53 +0000 2023",
        "Sun Oct 01 2023 09:10:53 GMT+0800 (China Standard Time)",
        "01/Oct/2023:01:10:53 +0000",
        "October 1st, 2023 at 1:10:53 a.m.",
        "Sept. 30, 2023 9:10:53 PM ET",
        "1-Oct-2023 01:10:53",
        "1:10:53 AM, 1 October 2023",
        "2023.10.01 01:10:53",
        "2023/10/1 1:10:53",
        "2023年10月1日 01:10:53",
        "2023年10月01日 星期日 上午1时10分53秒",
        "2023년 10월 1일 1시 10분 53초",
        "２０２３－１０－０１\u00a0０１：１０：５３",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        check(forms[i], (TimeRules){0}, "2023-10-01T01:10:53Z");
}

static void parts_may_be_missing_or_fine(NO_STATE)
{
    const char *const cases[][2] = {
        {"2018年5月11日", "2018-05-11T00:00:00Z"},
        {"20231001", "2023-10-01T00:00:00Z"},
        {"2023-10-01T09", "2023-10-01T09:00:00Z"},
        {"1696122653.25", "2023-10-01T01:10:53.250000Z"},
        {"2023-10-01 01:10:53,123456", "2023-10-01T01:10:53.123000Z"},
        {"-1000000000", "1938-04-24T22:13:20Z"},
        {"1851-09-18", "1851-09-18T00:00:00Z"},
        {"2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"},
        {"2023-10-01 24:00", "2023-10-02T00:00:00Z"},
        {"Oct 1 2023 12:05 am", "2023-10-01T00:05:00Z"},
        {"Oct 1 2023 12pm", "2023-10-01T12:00:00Z"},
        {"2024-02-29", "2024-02-29T00:00:00Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(cases[i][0], (TimeRules){0}, cases[i][1]);
}

static void a_refusal_names_the_value_and_the_cure(NO_STATE)
{
    const char *const cases[][2] = {
        {"2023-10-01Tnoon", "\"2023-10-01Tnoon\""},
        {"2023-02-30", "\"2023-02-30\" does not exist"},
        {"2023-10-01 25:00:00", "does not exist"},
        {"0000-00-00 00:00:00", "does not exist"},
        {"2023-13-01", "does not exist"},
        {"", "cannot be read"},
        {"yesterday", "--time-format"},
        {"2023-10", "cannot be read"},
        {"09:10", "cannot be read"},
        {"2023-10-01 10:00 11:00", "cannot be read"},
        {"2023-10-01 10:00+99:00", "cannot be read"},
        {"0", "too small"},
        {"45200.5", "--time-format serial"},
        {"1e999", "does not exist"},
        {"2023-10-01 10:00 IST", "--input-tz"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(cases[i][0], (TimeRules){0}, cases[i][1]);
}

static void day_and_month_are_never_guessed(NO_STATE)
{
    check("6/9/2017", (TimeRules){0}, "--date-order");
    check("01.10.2023", (TimeRules){0}, "--date-order");
    check("28/01/16", (TimeRules){0}, "--date-order");
    check("28-01-2016", (TimeRules){0}, "2016-01-28");
    check("1/28/2016 3:00 PM", (TimeRules){0}, "2016-01-28T15:00");
    check("6/6/2017", (TimeRules){0}, "2017-06-06");
    check("6/9/2017", (TimeRules){.order = DATE_ORDER_DMY}, "2017-09-06");
    check("6/9/17", (TimeRules){.order = DATE_ORDER_MDY}, "2017-06-09");
    check("17/6/9", (TimeRules){.order = DATE_ORDER_YMD}, "2017-06-09");
    check("2017-06-09", (TimeRules){.order = DATE_ORDER_DMY}, "2017-06-09");
}

static void a_format_is_tried_first(NO_STATE)
{
    check("2017-09-06 00:00:00", (TimeRules){.format = "%Y-%d-%m %T"}, "2017-06-09");
    check("6/9/2017 10h05", (TimeRules){.format = "%d/%m/%Y %Hh%M"}, "2017-09-06T10:05");
    check("2017|3|4 1.25 +0100", (TimeRules){.format = "%Y|%m|%d %S.%f %z"}, "03T23:00:01.25");
    check("2017 EST", (TimeRules){.format = "%Y %Z"}, "2017-01-01T05:00");
    check("60", (TimeRules){.format = "%s"}, "1970-01-01T00:01:00Z");
    check("45200.5", (TimeRules){.format = TIME_FORMAT_SERIAL}, "2023-10-01T12:00:00Z");
    check("10:05", (TimeRules){.format = "%H:%M"}, "does not exist");
    check("2023-10-01", (TimeRules){.format = "%d/%m/%Y"}, "2023-10-01");
}

static void local_times_follow_the_zone(NO_STATE)
{
    g_autoptr(GTimeZone) berlin = g_time_zone_new_identifier("Europe/Berlin");
    g_autoptr(GTimeZone) shanghai = g_time_zone_new_identifier("Asia/Shanghai");
    ZoneMemo memo = {0};
    TimeRules rules = {.zone = berlin, .memo = &memo};
    check("2023-07-01 12:00:00", rules, "2023-07-01T10:00");
    check("2023-07-01 13:00:00", rules, "2023-07-01T11:00");
    check("2023-10-29 02:30:00", rules, "2023-10-29T00:30");
    check("2023-10-29 03:30:00", rules, "2023-10-29T02:30");
    check("2023-10-29 02:30:00 CET", rules, "2023-10-29T01:30");
    check("2023-03-26 02:30:00", rules, "2023-03-26T01:30");
    check("2023-07-01T12:00:00Z", rules, "2023-07-01T12:00");
    check("1696122653", rules, "2023-10-01T01:10:53Z");
    check("Sun Oct 01 09:10:53 CST 2023", (TimeRules){.zone = shanghai}, "2023-10-01T01:10:53Z");
}

static void random_moments_agree_with_glib(NO_STATE)
{
    const char *const formats[] = {"%F %T", "%Y%m%dT%H%M%S%z", "%a, %d %b %Y %T %z",
                                   "%B %-d, %Y %-I:%M:%S %p"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 4000; i++) {
        int64_t seconds = (int64_t)g_rand_double_range(random, -5e9, 4e9);
        g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(seconds);
        g_autofree char *text = g_date_time_format(moment, formats[i % G_N_ELEMENTS(formats)]);
        int64_t time = 0;
        assert_int_equal(time_parse(slice_of(text), &(TimeRules){0}, &time), TIME_PARSED);
        assert_int_equal(time, seconds * 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_moment_is_read_in_every_form),
        cmocka_unit_test(parts_may_be_missing_or_fine),
        cmocka_unit_test(a_refusal_names_the_value_and_the_cure),
        cmocka_unit_test(day_and_month_are_never_guessed),
        cmocka_unit_test(a_format_is_tried_first),
        cmocka_unit_test(local_times_follow_the_zone),
        cmocka_unit_test(random_moments_agree_with_glib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
