#include "consumer/feed/date.h"

#include "index/time/calendar.h"
#include "index/time/parse.h"

enum {
    LONGEST_DATE = 80
};

/* The English name of each month, and the starts of its other names. No start is that of another
 * month. */
static const char *const months[MONTHS_A_YEAR][7] = {
    {"Jan", "ene", "gen", "jän"},
    {"Feb", "fév", "fev"},
    {"Mar", "mär", "mrz", "mrt", "maa"},
    {"Apr", "abr", "avr"},
    {"May", "mai", "mag", "mei", "maj"},
    {"Jun", "juin", "giu"},
    {"Jul", "juil", "lug"},
    {"Aug", "ago", "aoû", "aou"},
    {"Sep", "set"},
    {"Oct", "okt", "out", "ott"},
    {"Nov"},
    {"Dec", "dez", "déc", "dic", "des"},
};

static TimeStatus parse(const char *text, GTimeZone *zone, int64_t *time)
{
    return time_parse(slice_of(text), &(TimeRules){.zone = zone}, time);
}

static const char *english_month(const char *word)
{
    g_autofree char *lower = g_utf8_strdown(word, -1);
    for (size_t month = 0; month < MONTHS_A_YEAR; month++)
        for (const char *const *start = months[month]; *start; start++)
            if (g_ascii_strncasecmp(lower, *start, strlen(*start)) == 0)
                return months[month][0];
    return NULL;
}

/* Returns the groups of a match as a new list in which they start at 1, or NULL. */
static GStrv match(const char *pattern, const char *text)
{
    g_auto(GStrv) groups = g_regex_split_simple(pattern, text, G_REGEX_DOTALL, 0);
    return g_strv_length(groups) > 1 ? g_steal_pointer(&groups) : NULL;
}

static char *in_english(const char *text)
{
    g_auto(GStrv) parts = match("^\\D*(\\d\\d?)\\.? (\\pL+)\\.? (.*)$", text);
    const char *month = parts ? english_month(parts[2]) : NULL;
    return month ? g_strjoin(" ", parts[1], month, parts[3], NULL) : g_strdup(text);
}

static char *with_offset(const char *text)
{
    g_auto(GStrv) unsigned_offset = match("^(.*:\\d\\d) ([01]\\d[03]0)$", text);
    if (unsigned_offset)
        return g_strconcat(unsigned_offset[1], " +", unsigned_offset[2], NULL);
    g_auto(GStrv) parts = match("^(.*) ([A-Z][A-Za-z]+/[A-Za-z_]+)$", text);
    g_autoptr(GTimeZone) zone = parts ? calendar_zone(parts[2], NULL) : NULL;
    int64_t time = 0;
    if (!zone || parse(parts[1], zone, &time) != TIME_PARSED)
        return g_strdup(text);
    char formatted[CALENDAR_TEXT_SIZE];
    return g_strndup(formatted, calendar_format(time, zone, formatted));
}

static char *with_day(const char *text)
{
    g_auto(GStrv) parts = match("^([12]\\d{3})(-\\d\\d|)$", text);
    return parts ? g_strconcat(text, strchr(text, '-') ? "-01" : "-01-01", NULL) : g_strdup(text);
}

char *feed_date_respell(const char *written)
{
    int64_t time = 0;
    if (strlen(written) > LONGEST_DATE || parse(written, NULL, &time) == TIME_PARSED)
        return g_strdup(written);
    g_autofree char *english = in_english(written);
    g_autofree char *zoned = with_offset(english);
    g_autofree char *whole = with_day(zoned);
    return g_strdup(parse(whole, NULL, &time) == TIME_PARSED ? whole : written);
}
