#include "tests/consumer/record/decoding.h"

static void check_time(InputOptions options, const char *written, const char *pattern)
{
    g_autofree char *message = g_strdup_printf("{\"date\":\"%s\",\"title\":\"T\"}", written);
    check_with(options, message, pattern);
}

static void a_stand_in_is_no_time(NO_STATE)
{
    const char *const stand_ins[] = {
        "Thu, 01 Jan 1970 08:00:00 +0800",
        "Wed, 31 Dec 1969 19:00:00 EST",
        "1970-01-01T00:00:00.000Z",
        "1970-01-01T00:00:00+02:00",
        "1970-01-01 08:00:00",
        "1970-01-01 05:30",
        "1969-12-31T16:00:00Z",
        "1970-01-01",
        "1/1/1970",
        "December 31, 1969",
        "1970年1月1日",
        "19700101000000",
        "1969-12-31T23:59:59Z",
        "1970-01-20T15:40:41.100Z",
        "0",
        "0.0",
        "-1",
        "0000-00-00 00:00:00",
        "0001-01-01T00:00:00Z",
        "1753-01-01",
        "1899-12-30",
        "1900-01-01 00:00:00",
        "1901-12-13T20:45:52Z",
        "9999-12-31 23:59:59",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stand_ins); i++) {
        check_time((InputOptions){0}, stand_ins[i], "!time *no time: *--default-time*");
        check_time((InputOptions){.input_tz = "Asia/Shanghai"}, stand_ins[i], "!time *no time: *");
        check_time((InputOptions){.default_time = AT}, stand_ins[i], AT "|T||");
    }
    check("{\"published\":0,\"created_at\":\"" AT "\",\"title\":\"T\"}", AT "|T||");
}

static void old_archives_keep_their_stories(NO_STATE)
{
    check_time((InputOptions){0}, "1969-07-21", "1969-07-21T00:00:00Z|T||");
    check_time((InputOptions){0}, "1970-01-20 09:30", "1970-01-20T09:30:00Z|T||");
    check_time((InputOptions){0}, "1970-01-02", "1970-01-02T00:00:00Z|T||");
    check_time((InputOptions){0}, "1970-01-01 14:32:10", "1970-01-01T14:32:10Z|T||");
    check_time((InputOptions){0}, "1970-01-01T09:00:00-05:00", "1970-01-01T14:00:00Z|T||");
    check(JSON({
              "pub_date" : "1970-01-01T05:00:00+0000",
              "title" : "T",
              "url" : "x.example/1970/01/01/a"
          }),
          "1970-01-01T05:00:00Z|T|*");
}

static void a_stand_in_does_not_depend_on_other_records(NO_STATE)
{
    check("[{\"date\":\"1969-12-29\",\"title\":\"a\"},{\"date\":\"1969-12-30\",\"title\":\"b\"},{"
          "\"date\":\"1970-01-01\",\"title\":\"c\"}]",
          "*|a||\n*|b||\n!time *");
}

static void a_time_in_utc_is_preferred_to_a_local_one(NO_STATE)
{
    InputOptions options = {.input_tz = "Asia/Tokyo"};
    check_with(
        options,
        "{\"title\":\"T\",\"date\":\"2023-10-01T11:10:53\",\"date_gmt\":\"2023-10-01T09:10:53\"}",
        AT "|T||");
    check_with(
        options,
        "{\"title\":\"T\",\"date\":\"2023-10-01T12:10:53\",\"date_unixtime\":\"1696151453\"}",
        AT "|T||");
    check(
        "{\"title\":\"T\",\"date\":\"2023-10-01T09:10:53Z\",\"date_gmt\":\"0000-00-00 00:00:00\"}",
        AT "|T||");
}

static void zones_are_known_by_their_abbreviations(NO_STATE)
{
    const char *const times[] = {"08:57:00 MEST", "08:57 MESZ", "07:57 MET",
                                 "16:27 ACST",    "12:42 NPT",  "13:57 WIB",
                                 "03:57 BRT",     "04:27 NDT",  "09:57 EAT"};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *written = g_strconcat("Thu, 30 Apr 2015 ", times[i], NULL);
        check_time((InputOptions){0}, written, "2015-04-30T06:57:00Z|T||");
    }
    check_time((InputOptions){0}, "Thu, 30 Apr 2015 08:57 IST", "!time *--input-tz*");
}

static void a_day_number_needs_its_format(NO_STATE)
{
    check_time((InputOptions){0}, "19653", "!time *--time-format days*serial*");
    check_time((InputOptions){.time_format = "days"}, "19653", "2023-10-23T00:00:00Z|T||");
    check_time((InputOptions){.time_format = "serial"}, "45222", "2023-10-23T00:00:00Z|T||");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stand_in_is_no_time),
        cmocka_unit_test(old_archives_keep_their_stories),
        cmocka_unit_test(zones_are_known_by_their_abbreviations),
        cmocka_unit_test(a_day_number_needs_its_format),
        cmocka_unit_test(a_stand_in_does_not_depend_on_other_records),
        cmocka_unit_test(a_time_in_utc_is_preferred_to_a_local_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
