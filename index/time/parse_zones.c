/* Converts the fields of a written time to milliseconds since 1970, UTC. */
#include "index/time/parse_fields.h"

#include "index/time/calendar.h"

#include <pthread.h>

enum {
    LAST_YEAR = 9999,
    HOURS_A_DAY = 24,
    LAST_MINUTE = 59,
    LEAP_SECOND = 60,
    LONGEST_MONTH = 31,
    SHORTEST_MONTH = 28,
    JULIAN_DAY_OF_1970 = 719163, /* as GDate counts */
};

/* The zone abbreviations of RFC 822, and others that news uses for only one offset. Each has a
 * space on either side. IST, AST and GST are left out, since each stands for several. */
static const struct {
    int minutes;
    const char *names;
} abbreviations[] = {
    {0, " z gmt utc ut uct wet wez "},
    {-600, " hst "},
    {-540, " akst hdt "},
    {-480, " pst akdt "},
    {-420, " mst pdt "},
    {-360, " cst mdt "},
    {-300, " est cdt cot pet "},
    {-240, " edt clt vet bot pyt "},
    {-210, " nst "},
    {-180, " adt brt art clst uyt pyst "},
    {-150, " ndt "},
    {-120, " brst "},
    {60, " cet met mez west wesz bst wat "},
    {120, " cest mest mesz eet oez sast cat "},
    {180, " eest oesz msk eat idt trt "},
    {210, " irst "},
    {240, " msd "},
    {270, " irdt aft "},
    {300, " pkt uzt "},
    {345, " npt "},
    {390, " mmt "},
    {420, " ict wib "},
    {480, " hkt sgt awst bjt myt pht wita "},
    {540, " jst kst wit "},
    {570, " acst "},
    {600, " aest chst pgt "},
    {630, " acdt "},
    {660, " aedt "},
    {720, " nzst fjt "},
    {780, " nzdt "},
};

/* American outlets name a region and leave daylight saving to the reader. */
static struct {
    const char *name;
    const char *identifier;
    GTimeZone *zone;
} regions[] = {
    {"et", "America/New_York", NULL},
    {"ct", "America/Chicago", NULL},
    {"mt", "America/Denver", NULL},
    {"pt", "America/Los_Angeles", NULL},
};

static void load_regions(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++)
        regions[i].zone = g_time_zone_new_identifier(regions[i].identifier);
}

static GTimeZone *find_region(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_regions);
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++)
        if (strcmp(name, regions[i].name) == 0)
            return regions[i].zone;
    return NULL;
}

static int interval_at(GTimeZone *zone, int64_t time)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL,
                                     calendar_floor(time, SECOND_MS) / SECOND_MS);
}

static int64_t offset_at(GTimeZone *zone, int64_t time)
{
    return g_time_zone_get_offset(zone, interval_at(zone, time)) * SECOND_MS;
}

static int64_t offset_of_local(GTimeZone *zone, int64_t local, ZoneMemo *memo)
{
    int64_t day = calendar_floor(local, DAY_MS);
    if (memo && memo->known && memo->day == day)
        return memo->offset;
    int64_t before = offset_at(zone, day - DAY_MS);
    int64_t after = offset_at(zone, day + 2 * DAY_MS);
    if (before == after) {
        if (memo)
            *memo = (ZoneMemo){true, day, before};
        return before;
    }
    bool changed = offset_at(zone, local - before) != before;
    return changed && offset_at(zone, local - after) == after ? after : before;
}

static bool offset_of_name(const char *name, const TimeRules *rules, int64_t local, int64_t *offset)
{
    /* --input-tz decides what an ambiguous abbreviation, such as CST or IST, stands for. */
    if (rules->zone) {
        *offset = offset_of_local(rules->zone, local, rules->memo);
        int interval = interval_at(rules->zone, local - *offset);
        if (g_ascii_strcasecmp(name, g_time_zone_get_abbreviation(rules->zone, interval)) == 0)
            return true;
    }
    char listed[ZONE_NAME_SIZE + 2] = " ";
    memcpy(stpcpy(listed + 1, name), " ", sizeof " ");
    for (size_t i = 0; i < G_N_ELEMENTS(abbreviations); i++) {
        if (strstr(abbreviations[i].names, listed)) {
            *offset = abbreviations[i].minutes * MINUTE_MS;
            return true;
        }
    }
    GTimeZone *region = find_region(name);
    if (region)
        *offset = offset_of_local(region, local, NULL);
    return region != NULL;
}

static bool fields_exist(const TimeFields *fields)
{
    bool midnight = fields->hour == HOURS_A_DAY && !fields->minute && !fields->second;
    return fields->year >= 1 && fields->year <= LAST_YEAR && fields->month >= G_DATE_JANUARY &&
           fields->month <= G_DATE_DECEMBER && fields->day >= 1 && fields->day <= LONGEST_MONTH &&
           (fields->day <= SHORTEST_MONTH ||
            g_date_valid_dmy(fields->day, fields->month, fields->year)) &&
           (fields->hour < HOURS_A_DAY || midnight) && fields->minute <= LAST_MINUTE &&
           fields->second <= LEAP_SECOND;
}

static int64_t days_since_1970(const TimeFields *fields)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, fields->day, fields->month, fields->year);
    return (int64_t)g_date_get_julian(&date) - JULIAN_DAY_OF_1970;
}

TimeStatus time_fields_resolve(const TimeFields *fields, const TimeRules *rules, int64_t *time)
{
    if (!fields_exist(fields))
        return TIME_IMPOSSIBLE;
    /* A leap second stays in its own minute, and so in its own day. */
    int64_t local = days_since_1970(fields) * DAY_MS + fields->hour * HOUR_MS +
                    fields->minute * MINUTE_MS + MIN(fields->second, LEAP_SECOND - 1) * SECOND_MS +
                    fields->millisecond;
    int64_t offset = 0;
    if (rules->ignores_zones) {
        offset = 0;
    } else if (fields->has_offset) {
        offset = fields->offset;
    } else if (fields->zone[0]) {
        if (!offset_of_name(fields->zone, rules, local, &offset))
            return TIME_UNKNOWN_ZONE;
    } else if (rules->zone) {
        offset = offset_of_local(rules->zone, local, rules->memo);
    }
    *time = local - offset;
    return TIME_PARSED;
}
