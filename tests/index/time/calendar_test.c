#include "index/time/calendar.h"
#include "tests/support/stories.h"
#include "tests/support/testing.h"

/* `by` may be followed by the start of the day, as in "1d@16:00". */
static Buckets buckets_of(const char *zone_name, const char *from, const char *to, const char *by)
{
    g_auto(GStrv) parts = g_strsplit(by, "@", 2);
    int64_t day_start = 0;
    assert_true(!parts[1] || calendar_parse_day_start(parts[1], &day_start, NULL));
    g_autoptr(GTimeZone) zone = calendar_zone(zone_name, NULL);
    TimeRange range;
    BucketSize size;
    Buckets buckets;
    assert_true(calendar_parse_range(from, to, zone, day_start, 0, &range, NULL));
    assert_true(calendar_parse_size(parts[0], &size, NULL));
    assert_true(buckets_init(&buckets, range, size, zone, day_start, NULL));
    return buckets;
}

static void assert_starts(const char *zone_name, const char *from, const char *to, const char *by,
                          const char *starts)
{
    g_autoptr(GTimeZone) zone = calendar_zone(zone_name, NULL);
    g_auto(Buckets) buckets = buckets_of(zone_name, from, to, by);
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < buckets.count; i++) {
        char text[CALENDAR_TEXT_SIZE];
        size_t length = calendar_format(buckets_start(&buckets, i), zone, text);
        assert_int_equal(length, strlen(text));
        g_string_append_printf(found, "%s%s", i ? " " : "", text);
        assert_int_equal(buckets_find(&buckets, buckets_start(&buckets, i + 1) - 1), i);
    }
    assert_string_equal(found->str, starts);
}

static void a_repeated_hour_is_two_buckets(NO_STATE)
{
    g_auto(Buckets) autumn = buckets_of("Europe/Berlin", "2023-10-29", "2023-10-30", "1h");
    assert_int_equal(autumn.count, 25);
    g_auto(Buckets) spring = buckets_of("Europe/Berlin", "2023-03-26", "2023-03-27", "1h");
    assert_int_equal(spring.count, 23);
    assert_starts("Europe/Berlin", "2023-10-29T00:30Z", "2023-10-29T01:31Z", "1h",
                  "2023-10-29T02:00:00+02:00 2023-10-29T02:00:00+01:00");
    assert_starts("Europe/Berlin", "2023-10-29", "2023-10-29T07:00", "6h",
                  "2023-10-29T00:00:00+02:00 2023-10-29T06:00:00+01:00");
}

static void odd_zones_keep_their_own_clock(NO_STATE)
{
    assert_starts("Asia/Kolkata", "2024-01-01T18:20Z", "2024-01-01T18:40Z", "1h",
                  "2024-01-01T23:00:00+05:30 2024-01-02T00:00:00+05:30");
    assert_starts("Australia/Lord_Howe", "2023-10-01T01:00", "2023-10-01T04:00", "1h",
                  "2023-10-01T01:00:00+10:30 2023-10-01T02:30:00+11:00 2023-10-01T03:00:00+11:00");
    assert_starts("America/Sao_Paulo", "2018-11-03", "2018-11-05", "1d",
                  "2018-11-03T00:00:00-03:00 2018-11-04T01:00:00-02:00");
    assert_starts("Pacific/Apia", "2011-12-29", "2012-01-01", "1d",
                  "2011-12-29T00:00:00-10:00 2011-12-31T00:00:00+14:00");
}

static void weeks_months_and_years_are_the_calendars(NO_STATE)
{
    assert_starts("UTC", "2023-10-01", "2023-10-03", "1w",
                  "2023-09-25T00:00:00Z 2023-10-02T00:00:00Z");
    assert_starts("America/New_York", "2023-11-15", "2024", "1mo",
                  "2023-11-01T00:00:00-04:00 2023-12-01T00:00:00-05:00");
    assert_starts("UTC", "1899-05", "1899-08", "3mo", "1899-04-01T00:00:00Z 1899-07-01T00:00:00Z");
    assert_starts("+05:30", "1969-12-31", "1970-01-02", "1y",
                  "1969-01-01T00:00:00+05:30 1970-01-01T00:00:00+05:30");
}

static void quarters_start_in_january_april_july_and_october(NO_STATE)
{
    assert_starts("UTC", "2023-Q3", "2024q2", "1q",
                  "2023-07-01T00:00:00Z 2023-10-01T00:00:00Z 2024-01-01T00:00:00Z");
    assert_starts("UTC", "2023-12-31", "2024-01-02", "2q",
                  "2023-07-01T00:00:00Z 2024-01-01T00:00:00Z");
}

static void days_and_dates_may_start_at_another_time(NO_STATE)
{
    const char *const york = "America/New_York";
    assert_starts(york, "2023-11-04", "5 Nov 2023", "1d@16:00", "2023-11-04T16:00:00-04:00");
    assert_starts(york, "20231105", "2023/11/06", "1d@16:00", "2023-11-05T16:00:00-05:00");
    assert_starts(york, "2023-11", "2023-12", "1mo@16:00", "2023-11-01T16:00:00-04:00");
    assert_starts(york, "2023-11", "2023-12", "1mo@16:00-1d", "2023-10-31T16:00:00-04:00");
    assert_starts(york, "2023-11-06", "2023-11-13", "1w@16:00-1d", "2023-11-05T16:00:00-05:00");
    /* A bound with a time of day is that time, and a shorter bucket keeps to the clock. */
    assert_starts(york, "2023-11-07T00:00", "202311070001", "1d@16:00",
                  "2023-11-06T16:00:00-05:00");
    assert_starts(york, "2023-11-07", "2023-11-07 9:31", "1h@9:30", "2023-11-07T09:00:00-05:00");
    /* The clock skips 02:30 in March, and shows 01:30 twice in November. */
    assert_starts(york, "2023-03-11", "2023-03-12", "1d@02:30", "2023-03-11T02:30:00-05:00");
    assert_starts(york, "2023-03-12", "2023-03-13", "1d@02:30", "2023-03-12T03:00:00-04:00");
    assert_starts(york, "2023-11-05T06:10Z", "2023-11-06", "1d@01:30", "2023-11-05T01:30:00-04:00");
}

/* GLib's own calendar says which day each edge starts. */
static void each_day_of_thirty_years_is_one_bucket(NO_STATE)
{
    const char *const zones[] = {"Europe/London", "America/Havana", "Asia/Tehran",
                                 "America/Santiago"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        g_autoptr(GTimeZone) zone = calendar_zone(zones[i], NULL);
        g_auto(Buckets) days = buckets_of(zones[i], "2000", "2030", "1d");
        assert_int_equal(days.count, 30 * 365 + 8);
        for (size_t day = 0; day < days.count; day++) {
            g_autoptr(GDateTime) start =
                g_date_time_new_from_unix_utc(buckets_start(&days, day) / SECOND_MS);
            g_autoptr(GDateTime) local = g_date_time_to_timezone(start, zone);
            g_autoptr(GDateTime) before = g_date_time_add_seconds(local, -1);
            assert_int_not_equal(g_date_time_get_day_of_year(local),
                                 g_date_time_get_day_of_year(before));
        }
    }
}

static void assert_bound(const char *text, const char *expected)
{
    g_autoptr(GTimeZone) zone = calendar_zone("Asia/Tokyo", NULL);
    int64_t time = 0;
    assert_true(calendar_parse_bound(text, zone, 0, time_of("2024-03-31T12:00:00Z"), &time, NULL));
    char found[CALENDAR_TEXT_SIZE];
    calendar_format(time, NULL, found);
    assert_string_equal(found, expected);
}

static void bounds_take_many_forms(NO_STATE)
{
    assert_bound("2023", "2022-12-31T15:00:00Z");
    assert_bound("2023-10", "2023-09-30T15:00:00Z");
    assert_bound("2023-10-01 09:30", "2023-10-01T00:30:00Z");
    assert_bound("2023-10-01T09:30:00-01:00", "2023-10-01T10:30:00Z");
    assert_bound("1696122653250", "2023-10-01T01:10:53.250Z");
    assert_bound("0", "1970-01-01T00:00:00Z");
    assert_bound("7d", "2024-03-24T12:00:00Z");
    assert_bound("now-1mo", "2024-02-29T12:00:00Z");
    assert_bound("now", "2024-03-31T12:00:00Z");
}

static void nonsense_is_refused(NO_STATE)
{
    const char *const zones[] = {"", "Mars/Olympus", "/etc/localtime", "../UTC", "UTC+8", "Europe"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++)
        assert_null(calendar_zone(zones[i], NULL));
    const char *const sizes[] = {"",    "0h",   "10",     "1M",
                                 "-1h", "1.5h", "1s sec", "99999999999999999999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        assert_false(calendar_parse_size(sizes[i], &(BucketSize){0}, NULL));
    const char *const bounds[] = {"2023-13", "2023-02-30", "6/9/2017", "soon", "2023-Q5"};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        assert_false(calendar_parse_bound(bounds[i], NULL, 0, 0, &(int64_t){0}, NULL));
    assert_false(
        calendar_parse_range("2023-10-02", "2023-10-01", NULL, 0, 0, &(TimeRange){0}, NULL));
    const char *const starts[] = {"",    "16",    "24:00",    "16:60",
                                  "4pm", "-8:00", "16:00+1d", "16:00\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        assert_false(calendar_parse_day_start(starts[i], &(int64_t){0}, NULL));

    g_autoptr(GError) error = NULL;
    assert_false(buckets_init(&(Buckets){0}, (TimeRange){0, 100 * DAY_MS},
                              (BucketSize){SECOND_MS, 0}, NULL, 0, &error));
    assert_non_null(strstr(error->message, "more than 1000000 buckets"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_hour_is_two_buckets),
        cmocka_unit_test(odd_zones_keep_their_own_clock),
        cmocka_unit_test(weeks_months_and_years_are_the_calendars),
        cmocka_unit_test(quarters_start_in_january_april_july_and_october),
        cmocka_unit_test(days_and_dates_may_start_at_another_time),
        cmocka_unit_test(each_day_of_thirty_years_is_one_bucket),
        cmocka_unit_test(bounds_take_many_forms),
        cmocka_unit_test(nonsense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
