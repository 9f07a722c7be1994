#include "index/time/stand_in.h"

#include "index/time/calendar.h"

/* Whether the time is the epoch, or the second on either side of it. Those are mktime's -1 and the
 * least TIMESTAMP of MySQL. */
static bool is_epoch(int64_t time)
{
    return time >= -SECOND_MS && time <= SECOND_MS;
}

/* Whether a clock shows the epoch as moved by the offset of some zone that the text does not name.
 * Noon is left out, since it is more often a real story's hour than New Zealand's epoch. */
static bool is_shifted_epoch(int64_t clock)
{
    static const int odd_minutes[] = {210, 270, 330, 345, 390, 450, 570, 630};
    const int64_t farthest = 11 * HOUR_MS;
    int64_t shift = ABS(clock);
    for (size_t i = 0; i < G_N_ELEMENTS(odd_minutes); i++)
        if (shift == odd_minutes[i] * MINUTE_MS)
            return true;
    return shift <= farthest && shift % HOUR_MS == 0;
}

/* Whether a time since 2001 was taken for milliseconds though it counts seconds, which puts it in
 * the middle of January 1970. A real story of those days has no seconds on its clock. */
static bool is_shrunk_epoch(int64_t time)
{
    const int64_t september_2001 = 1000000000;
    return time >= september_2001 && time <= INT32_MAX && time % MINUTE_MS != 0;
}

static bool is_zero_date(int64_t clock)
{
    static const int days_since_1970[] = {
        -719162, /* 0001-01-01: .NET, Go and Python */
        -134774, /* 1601-01-01: Windows */
        -79257,  /* 1753-01-01: the least datetime of SQL Server */
        -25569,  /* 1899-12-30: spreadsheets */
        -25568,  /* 1899-12-31: Excel's day 0 */
        -25567,  /* 1900-01-01: SQL Server and strptime */
        -1,      /* 1969-12-31: the epoch's date in America */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(days_since_1970); i++)
        if (clock == days_since_1970[i] * DAY_MS)
            return true;
    const int64_t last_day_of_9999 = 2932896;
    return clock >= last_day_of_9999 * DAY_MS;
}

static bool is_zero_number(Slice text)
{
    g_autofree char *digits = g_strndup(text.data, text.length);
    double number = g_ascii_strtod(digits, NULL);
    return number == 0 || number == -1;
}

bool time_is_stand_in(Slice text, const TimeRules *rules)
{
    int64_t time = 0;
    TimeStatus status = time_parse(text, rules, &time);
    if (status == TIME_SMALL_NUMBER || slice_equal(text, slice_of("0")))
        return is_zero_number(text);
    if (status != TIME_PARSED)
        return slice_starts_with(text, slice_of("0000-00-00"));
    TimeRules plain = {.order = rules->order, .format = rules->format};
    int64_t without_input_zone = 0;
    bool readable = time_parse(text, &plain, &without_input_zone) == TIME_PARSED;
    int64_t clock = 0;
    plain.ignores_zones = true;
    time_parse(text, &plain, &clock);
    bool names_offset = !readable || without_input_zone != clock;
    return is_epoch(time) || is_epoch(clock) || (!names_offset && is_shifted_epoch(clock)) ||
           is_shrunk_epoch(time) || is_zero_date(clock) || is_zero_date(time) ||
           time == INT32_MIN * SECOND_MS;
}
