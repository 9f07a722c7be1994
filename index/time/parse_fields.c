/* Splits a written time into fields. Clocks, offsets and names are recognised by their form,
 * wherever they stand. The numbers that remain make up the date. */
#include "index/time/parse_fields.h"

#include "index/time/calendar.h"

enum {
    DATE_PARTS = 3,
    MONTHS = 12,
    HALF_DAY_HOURS = 12,
    MINUTES_AN_HOUR = 60,
    LONGEST_OFFSET_HOURS = 18,
    PAIR = 100, /* the factor that shifts a number by two digits */
    YEAR_DIGITS = 4,
    HHMM_DIGITS = 4,
    HHMMSS_DIGITS = 6,
    YYYYMMDD_DIGITS = 8,
    NAME_LETTERS = 3,      /* the shortest abbreviation of a month or a weekday */
    FIRST_SHORT_YEAR = 69, /* as in POSIX: 69 is 1969, 68 is 2068 */
    LAST_CENTURY = 1900,
    THIS_CENTURY = 2000,
};

typedef struct {
    int value;
    int digits;
} Number;

typedef enum {
    HALF_NONE,
    HALF_MORNING,
    HALF_AFTERNOON,
} HalfDay;

typedef struct {
    const char *at;
    TimeFields *fields;
    Number parts[DATE_PARTS];
    int part_count;
    int named_month;
    bool year_first; /* the text itself says so, as in 18年5月11日 */
    bool has_clock;
    bool after_clock; /* the last thing read was a clock or a zone, so a sign starts an offset */
    HalfDay half;
} Scan;

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

static bool take(Scan *scan, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(scan->at, text, length) != 0)
        return false;
    scan->at += length;
    return true;
}

static bool take_any(Scan *scan, const char *const *texts)
{
    for (; *texts; texts++)
        if (take(scan, *texts))
            return true;
    return false;
}

#define TAKE_ANY(scan, ...) take_any(scan, (const char *const[]){__VA_ARGS__, NULL})

/* Stops at eight digits, so that what follows a compact date is a number of its own. */
static Number take_number(Scan *scan)
{
    Number number = {0};
    for (; g_ascii_isdigit(*scan->at) && number.digits < YYYYMMDD_DIGITS; number.digits++)
        number.value = number.value * DECIMAL + (*scan->at++ - '0');
    return number;
}

static bool take_before_digit(Scan *scan, char separator)
{
    if (scan->at[0] != separator || !g_ascii_isdigit(scan->at[1]))
        return false;
    scan->at++;
    return true;
}

int time_fields_fraction(const char **text)
{
    int milliseconds = 0;
    for (int worth = SECOND_MS / DECIMAL; g_ascii_isdigit(**text); (*text)++, worth /= DECIMAL)
        milliseconds += (**text - '0') * worth;
    return milliseconds;
}

static bool has_date(const Scan *scan)
{
    return scan->part_count + (scan->named_month != 0) == DATE_PARTS;
}

static bool add_part(Scan *scan, Number number)
{
    if (has_date(scan))
        return false;
    scan->parts[scan->part_count++] = number;
    scan->after_clock = false;
    return true;
}

/* `first` is an hour, or HHMM or HHMMSS. */
static bool scan_clock(Scan *scan, Number first)
{
    TimeFields *fields = scan->fields;
    if (scan->has_clock)
        return false;
    scan->has_clock = scan->after_clock = true;
    bool has_seconds = first.digits == HHMMSS_DIGITS;
    if (has_seconds || first.digits == HHMM_DIGITS) {
        int hhmmss = has_seconds ? first.value : first.value * PAIR;
        fields->hour = hhmmss / PAIR / PAIR;
        fields->minute = hhmmss / PAIR % PAIR;
        fields->second = hhmmss % PAIR;
    } else {
        if (first.digits > 2)
            return false;
        fields->hour = first.value;
        char separator = *scan->at == '.' ? '.' : ':';
        if (take_before_digit(scan, separator))
            fields->minute = take_number(scan).value;
        has_seconds = take_before_digit(scan, separator);
        if (has_seconds)
            fields->second = take_number(scan).value;
    }
    if (has_seconds && (take_before_digit(scan, '.') || take_before_digit(scan, ',')))
        fields->millisecond = time_fields_fraction(&scan->at);
    return true;
}

static bool scan_number(Scan *scan)
{
    Number number = take_number(scan);
    if (number.digits == YYYYMMDD_DIGITS)
        return add_part(scan, (Number){number.value / PAIR / PAIR, YEAR_DIGITS}) &&
               add_part(scan, (Number){number.value / PAIR % PAIR, 2}) &&
               add_part(scan, (Number){number.value % PAIR, 2});
    if (TAKE_ANY(scan, "年", "년")) {
        scan->year_first = true;
        return scan->part_count == 0 && add_part(scan, number);
    }
    if (TAKE_ANY(scan, "时", "時", "点", "點", "시"))
        return scan_clock(scan, number);
    if (scan->has_clock && TAKE_ANY(scan, "分", "분")) {
        scan->fields->minute = number.value;
        return true;
    }
    if (scan->has_clock && TAKE_ANY(scan, "秒", "초")) {
        scan->fields->second = number.value;
        return true;
    }
    /* Apache's logs put a colon between the year and the hour. */
    if (has_date(scan) || (*scan->at == ':' && number.digits <= 2))
        return scan_clock(scan, number);
    TAKE_ANY(scan, "月", "월", "日", "号", "일", "st", "nd", "rd", ":");
    if (strncmp(scan->at, "thu", NAME_LETTERS) != 0)
        take(scan, "th");
    return add_part(scan, number);
}

static bool scan_offset(Scan *scan)
{
    int sign = *scan->at++ == '-' ? -1 : 1;
    Number hours = take_number(scan);
    int minutes = 0;
    if (hours.digits > 2) {
        minutes = hours.value % PAIR;
        hours.value /= PAIR;
    } else if (take_before_digit(scan, ':')) {
        minutes = take_number(scan).value;
    }
    if (scan->fields->has_offset || hours.value > LONGEST_OFFSET_HOURS ||
        minutes >= MINUTES_AN_HOUR)
        return false;
    scan->fields->has_offset = true;
    scan->fields->offset = sign * (hours.value * HOUR_MS + minutes * MINUTE_MS);
    return true;
}

/* The position, from 1, of the name that `word` is or abbreviates; else 0. */
static int find_name(Slice word, const char *const *names)
{
    for (int i = 0; names[i] && word.length >= NAME_LETTERS; i++)
        if (slice_starts_with(slice_of(names[i]), word))
            return i + 1;
    return 0;
}

static bool word_is(Slice word, const char *text)
{
    return slice_equal(word, slice_of(text));
}

static bool scan_word(Scan *scan)
{
    Slice word = {scan->at, 0};
    for (; g_ascii_isalpha(*scan->at); scan->at++)
        word.length++;
    if (word_is(word, "t"))
        return has_date(scan) && g_ascii_isdigit(*scan->at);
    if (word_is(word, "am") || ((word_is(word, "a")) && take(scan, ".m"))) {
        scan->half = HALF_MORNING;
        return scan->has_clock;
    }
    if (word_is(word, "pm") || ((word_is(word, "p")) && take(scan, ".m"))) {
        scan->half = HALF_AFTERNOON;
        return scan->has_clock;
    }
    if (word_is(word, "at") || word_is(word, "of") || word_is(word, "on") ||
        find_name(word, weekdays))
        return true;
    int month = find_name(word, months);
    if (month) {
        bool room = !scan->named_month && !has_date(scan);
        scan->named_month = month;
        scan->after_clock = false;
        return room;
    }
    /* Anything else can only be a zone. */
    if (word.length >= ZONE_NAME_SIZE || scan->fields->zone[0] ||
        !(scan->has_clock || has_date(scan)))
        return false;
    memcpy(scan->fields->zone, word.data, word.length);
    scan->after_clock = true;
    return true;
}

static bool scan_east_asian_word(Scan *scan)
{
    if (TAKE_ANY(scan, "上午", "午前", "오전")) {
        scan->half = HALF_MORNING;
        return true;
    }
    if (TAKE_ANY(scan, "下午", "午後", "오후")) {
        scan->half = HALF_AFTERNOON;
        return true;
    }
    TAKE_ANY(scan, "星期", "周", "週");
    bool weekday = TAKE_ANY(scan, "一", "二", "三", "四", "五", "六", "日", "天", "月", "火", "水",
                            "木", "金", "土");
    take(scan, "曜日");
    return weekday && has_date(scan);
}

static bool scan_next(Scan *scan)
{
    char next = *scan->at;
    if (g_ascii_isdigit(next))
        return scan_number(scan);
    if (g_ascii_isalpha(next))
        return scan_word(scan);
    bool zoned_date = has_date(scan) && next == '+';
    if ((next == '+' || next == '-') && g_ascii_isdigit(scan->at[1]) &&
        (scan->after_clock || zoned_date))
        return scan_offset(scan);
    /* After an offset or a zone, text in brackets only repeats the zone's name, and is ignored. */
    bool placed = scan->fields->has_offset || scan->fields->zone[0];
    if ((next == '(' || next == '[') && placed) {
        scan->at += strlen(scan->at);
        return true;
    }
    if (strchr(" ,./-_|()", next)) {
        scan->at++;
        return true;
    }
    return scan_east_asian_word(scan);
}

static void set_date(TimeFields *fields, Number year, int month, int day)
{
    int century = year.value < FIRST_SHORT_YEAR ? THIS_CENTURY : LAST_CENTURY;
    fields->year = year.digits > 2 ? year.value : century + year.value;
    fields->month = month;
    fields->day = day;
}

static TimeStatus order_date(const Scan *scan, DateOrder order)
{
    const Number *parts = scan->parts;
    bool year_last = parts[scan->part_count - 1].digits > 2;
    bool year_first =
        scan->year_first || parts[0].digits > 2 || (order == DATE_ORDER_YMD && !year_last);
    if (scan->named_month) {
        set_date(scan->fields, parts[!year_first], scan->named_month, parts[year_first].value);
        return TIME_PARSED;
    }
    if (year_first) {
        set_date(scan->fields, parts[0], parts[1].value, parts[2].value);
        return TIME_PARSED;
    }
    int first = parts[0].value;
    int second = parts[1].value;
    bool one_reading = first == second || first > MONTHS || second > MONTHS;
    if (order != DATE_ORDER_DMY && order != DATE_ORDER_MDY && !(one_reading && year_last))
        return TIME_AMBIGUOUS;
    bool day_first = one_reading ? first > second : order == DATE_ORDER_DMY;
    set_date(scan->fields, parts[2], day_first ? second : first, day_first ? first : second);
    return TIME_PARSED;
}

TimeStatus time_fields_scan(const char *text, DateOrder order, TimeFields *fields)
{
    *fields = (TimeFields){0};
    Scan scan = {.at = text, .fields = fields};
    while (*scan.at)
        if (!scan_next(&scan))
            return TIME_UNREADABLE;
    if (!has_date(&scan))
        return TIME_UNREADABLE;
    fields->lacks_clock = !scan.has_clock;
    if (scan.half == HALF_MORNING && fields->hour > HALF_DAY_HOURS)
        return TIME_IMPOSSIBLE;
    if (scan.half != HALF_NONE && fields->hour <= HALF_DAY_HOURS)
        fields->hour =
            fields->hour % HALF_DAY_HOURS + (scan.half == HALF_AFTERNOON ? HALF_DAY_HOURS : 0);
    return order_date(&scan, order);
}
