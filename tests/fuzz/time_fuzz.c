/* Any text is a time or has a reason not to be, and a time that is written out reads back. */
#include "index/time/calendar.h"
#include "index/time/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {NULL, TIME_FORMAT_SERIAL, "%d/%m/%Y %T.%f %Z", "%s"};
    static GTimeZone *zone;
    const int64_t year_1000 = -INT64_C(30610224000000);
    const int64_t year_9999 = INT64_C(253370764800000);
    if (!zone)
        zone = g_time_zone_new_identifier("Europe/Berlin");
    Slice text = {(const char *)data, size};
    for (DateOrder order = DATE_ORDER_UNKNOWN; order <= DATE_ORDER_YMD; order++) {
        TimeRules rules = {
            .zone = order % 2 ? zone : NULL, .order = order, .format = formats[order]};
        int64_t time = 0;
        TimeStatus status = time_parse(text, &rules, &time);
        g_autofree char *reason = time_parse_explain(text, status);
        g_assert(g_utf8_validate(reason, -1, NULL));
        if (status != TIME_PARSED || time < year_1000 || time > year_9999)
            continue;
        char written[CALENDAR_TEXT_SIZE];
        int64_t again = 0;
        calendar_format(time, NULL, written);
        g_assert(time_parse(slice_of(written), &(TimeRules){0}, &again) == TIME_PARSED);
        g_assert(again == time);
    }
    return 0;
}
