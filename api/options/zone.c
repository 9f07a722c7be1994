#include "api/options/zone.h"

#include "index/time/calendar.h"

const Parameter zone_parameters[] = {ZONE_PARAMETER, {0}};

bool zone_from(const Arguments *arguments, GTimeZone **zone, GError **error)
{
    const char *name = arguments_text(arguments, "tz");
    *zone = name ? calendar_zone(name, error) : NULL;
    return !name || *zone || blame_option("tz", error);
}
