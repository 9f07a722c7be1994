#include "index/time/parse.h"

#include "index/time/calendar.h"
#include "index/time/parse_fields.h"

#include <math.h>
#include <time.h>

enum {
    TM_BASE_YEAR = 1900,
    FULL_WIDTH_FIRST = 0xff01,
    FULL_WIDTH_LAST = 0xff5e,
    MINUS_SIGN = 0x2212,
    UTF8_LONGEST = 4,
    SHOWN_BYTES = 80,
    SERIAL_OF_1970 = 25569,
    SERIAL_OF_10000 = 2958466,
};

/* An epoch's unit is inferred from its magnitude. SMALLEST_EPOCH is March 1973 in seconds. Each
 * unit ends at the year 5138, except nanoseconds, which end just short of overflowing 64 bits. */
#define SMALLEST_EPOCH 1e8
#define SECONDS_END 1e11
#define MILLISECONDS_END 1e14
#define MICROSECONDS_END 1e17
#define NANOSECONDS_END 9e18

/* Reads `count` digits, or returns -1. */
static inline int digits_at(const char *text, int count)
{
    int value = 0;
    for (int i = 0; i < count; i++) {
        unsigned digit = (unsigned char)text[i] - '0';
        if (digit >= DECIMAL)
            return -1;
        value = value * DECIMAL + (int)digit;
    }
    return value;
}

/* The fast path for `2023-10-01 09:10:53` and `2023-10-01T09:10:53Z`, which most inputs use. */
static bool read_common_form(Slice text, TimeFields *fields)
{
    typedef struct {
        char year[4], dash, month[2], second_dash, day[2], space;
        char hour[2], colon, minute[2], second_colon, second[2];
    } CommonForm;
    bool utc = text.length == sizeof(CommonForm) + 1 && text.data[sizeof(CommonForm)] == 'Z';
    if (text.length != sizeof(CommonForm) && !utc)
        return false;
    const CommonForm *at = (const CommonForm *)text.data;
    *fields = (TimeFields){
        .year = digits_at(at->year, sizeof at->year),
        .month = digits_at(at->month, 2),
        .day = digits_at(at->day, 2),
        .hour = digits_at(at->hour, 2),
        .minute = digits_at(at->minute, 2),
        .second = digits_at(at->second, 2),
        .has_offset = utc,
    };
    return at->dash == '-' && at->second_dash == '-' && (at->space == ' ' || at->space == 'T') &&
           at->colon == ':' && at->second_colon == ':' &&
           (fields->year | fields->month | fields->day | fields->hour | fields->minute |
            fields->second) >= 0;
}

static gunichar plain_character(gunichar character)
{
    if (character >= FULL_WIDTH_FIRST && character <= FULL_WIDTH_LAST)
        return character - FULL_WIDTH_FIRST + '!';
    if (character == MINUS_SIGN || g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION)
        return '-';
    return g_unichar_isspace(character) ? ' ' : character;
}

/* Copies and trims `text`, replacing full-width characters and Unicode dashes and spaces with
 * ASCII. */
static bool copy_plain(Slice text, char plain[TIME_TEXT_SIZE])
{
    size_t length = 0;
    if (text.length == 0 || text.length >= TIME_TEXT_SIZE - UTF8_LONGEST ||
        !g_utf8_validate_len(text.data, text.length, NULL))
        return false;
    for (const char *at = text.data; at < text.data + text.length; at = g_utf8_next_char(at)) {
        if (g_ascii_isgraph(*at))
            plain[length++] = *at;
        else
            length += g_unichar_to_utf8(plain_character(g_utf8_get_char(at)), plain + length);
    }
    plain[length] = '\0';
    g_strstrip(plain);
    return true;
}

static bool read_number(const char *text, double *number)
{
    char *end = NULL;
    if (text[strspn(text, "0123456789.eE+-")] != '\0')
        return false;
    *number = g_ascii_strtod(text, &end);
    return end != text && *end == '\0';
}

/* Whether a number is YYYYMMDD, optionally followed by HHMM or HHMMSS. Read as epochs, these would
 * be implausible times, mostly in the 1970s. */
static bool is_compact_date(const char *text)
{
    size_t length = strlen(text);
    bool recent = g_str_has_prefix(text, "19") || g_str_has_prefix(text, "20");
    return strspn(text, "0123456789") == length &&
           (length == strlen("YYYYMMDD") ||
            (recent && (length == strlen("YYYYMMDDHHMM") || length == strlen("YYYYMMDDHHMMSS"))));
}

static TimeStatus read_epoch(const char *text, double number, int64_t *time)
{
    double size = fabs(number);
    if (size < SMALLEST_EPOCH)
        return TIME_SMALL_NUMBER;
    if (size >= NANOSECONDS_END)
        return TIME_IMPOSSIBLE;
    /* The digits are parsed again as integers, because a double holds neither nanoseconds nor a
     * decimal fraction exactly. */
    char *end = NULL;
    int64_t whole = g_ascii_strtoll(text, &end, DECIMAL);
    bool exponent = strpbrk(text, "eE") != NULL;
    if (exponent)
        whole = (int64_t)number;
    if (size < SECONDS_END) {
        const char *fraction = *end == '.' ? end + 1 : end;
        int64_t milliseconds = time_fields_fraction(&fraction);
        *time = exponent ? llround(number * SECOND_MS)
                         : whole * SECOND_MS + (number < 0 ? -milliseconds : milliseconds);
        return TIME_PARSED;
    }
    int64_t each = size < MILLISECONDS_END   ? 1
                   : size < MICROSECONDS_END ? SECOND_MS
                                             : SECOND_MS * SECOND_MS;
    *time = calendar_floor(whole, each) / each;
    return TIME_PARSED;
}

static TimeFields fields_of(const struct tm *parts)
{
    return (TimeFields){
        .year = parts->tm_year + TM_BASE_YEAR,
        .month = parts->tm_mon + 1,
        .day = parts->tm_mday,
        .hour = parts->tm_hour,
        .minute = parts->tm_min,
        .second = parts->tm_sec,
    };
}

static bool read_days(const char *text, int day_of_1970, TimeFields *fields)
{
    double days = 0;
    if (!read_number(text, &days) || days - day_of_1970 <= -SERIAL_OF_1970 ||
        days - day_of_1970 >= SERIAL_OF_10000 - SERIAL_OF_1970)
        return false;
    time_t seconds = llround((days - day_of_1970) * DAY_MS / SECOND_MS);
    struct tm parts;
    *fields = fields_of(gmtime_r(&seconds, &parts));
    return true;
}

/* strptime has no %f and discards %Z, so it is given the pieces between them. */
static bool read_pattern(const char *text, const char *pattern, TimeFields *fields)
{
    struct tm parts = {.tm_year = INT_MIN / 2, .tm_mday = 1};
    TimeFields extra = {0};
    while (*pattern) {
        size_t length = 0;
        while (pattern[length] && !g_str_has_prefix(pattern + length, "%f") &&
               !g_str_has_prefix(pattern + length, "%Z"))
            length += pattern[length] == '%' && pattern[length + 1] ? 2 : 1;
        char piece[TIME_TEXT_SIZE];
        g_strlcpy(piece, pattern, MIN(length + 1, sizeof piece));
        /* strptime converts %s to the machine's local time and sets tm_gmtoff, so it has an offset
         * as %z does. */
        extra.has_offset |= strstr(piece, "%z") || strstr(piece, "%s");
        if (!(text = strptime(text, piece, &parts)))
            return false;
        pattern += length;
        if (!*pattern)
            break;
        if (pattern[1] == 'f')
            extra.millisecond = time_fields_fraction(&text);
        for (size_t i = 0; pattern[1] == 'Z' && i < ZONE_NAME_SIZE - 1 && g_ascii_isalpha(*text);
             i++)
            extra.zone[i] = g_ascii_tolower(*text++);
        pattern += strlen("%f");
    }
    *fields = fields_of(&parts);
    fields->millisecond = extra.millisecond;
    fields->has_offset = extra.has_offset;
    fields->offset = parts.tm_gmtoff * SECOND_MS;
    memcpy(fields->zone, extra.zone, sizeof extra.zone);
    return *text == '\0';
}

static bool read_format(const char *text, const char *format, TimeFields *fields)
{
    if (strcmp(format, TIME_FORMAT_SERIAL) == 0)
        return read_days(text, SERIAL_OF_1970, fields);
    if (strcmp(format, TIME_FORMAT_DAYS) == 0)
        return read_days(text, 0, fields);
    return read_pattern(text, format, fields);
}

static TimeStatus scan_fields(char *plain, DateOrder order, TimeFields *fields)
{
    for (char *at = plain; *at; at++)
        *at = g_ascii_tolower(*at);
    return time_fields_scan(plain, order, fields);
}

TimeStatus time_parse(Slice text, const TimeRules *rules, int64_t *time)
{
    TimeFields fields;
    if (!rules->format && read_common_form(text, &fields))
        return time_fields_resolve(&fields, rules, time);
    char plain[TIME_TEXT_SIZE];
    if (!copy_plain(text, plain))
        return TIME_UNREADABLE;
    if (rules->format && read_format(plain, rules->format, &fields))
        return time_fields_resolve(&fields, rules, time);
    double number = 0;
    if (read_number(plain, &number) && !is_compact_date(plain))
        return read_epoch(plain, number, time);
    TimeStatus status = scan_fields(plain, rules->order, &fields);
    return status == TIME_PARSED ? time_fields_resolve(&fields, rules, time) : status;
}

bool time_is_date(Slice text)
{
    char plain[TIME_TEXT_SIZE];
    double number = 0;
    TimeFields fields;
    return copy_plain(text, plain) && (!read_number(plain, &number) || is_compact_date(plain)) &&
           scan_fields(plain, DATE_ORDER_UNKNOWN, &fields) == TIME_PARSED && fields.lacks_clock &&
           !fields.has_offset && !fields.zone[0];
}

char *time_parse_explain(Slice text, TimeStatus status)
{
    static const char *const reasons[] = {
        [TIME_PARSED] = "can be read",
        [TIME_UNREADABLE] = "cannot be read; describe its form with --time-format",
        [TIME_IMPOSSIBLE] = "does not exist",
        [TIME_AMBIGUOUS] = "is ambiguous: either the day or the month could come first; say which "
                           "with --date-order dmy, mdy or ymd",
        [TIME_SMALL_NUMBER] =
            "is too small for an epoch; give --time-format " TIME_FORMAT_DAYS
            " for days since 1970 (2023 starts at 19358), --time-format " TIME_FORMAT_SERIAL
            " for a spreadsheet's day number (2023 starts at 44927), %Y for a year or %s for "
            "seconds",
        [TIME_UNKNOWN_ZONE] = "ends in an unknown or ambiguous zone; give --input-tz with a zone "
                              "that uses that name, or --time-format",
    };
    g_autofree char *shown =
        g_utf8_make_valid(text.length ? text.data : "", (gssize)MIN(text.length, SHOWN_BYTES));
    return g_strdup_printf("the time \"%s%s\" %s", shown, text.length > SHOWN_BYTES ? "…" : "",
                           reasons[status]);
}
