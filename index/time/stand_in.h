/* Recognises the times that programs write when they have none, such as the Unix epoch. */
#pragma once

#include "index/time/parse.h"

/* Whether a parsed time lies where stand-ins do. It is a quick test that rules out nearly all. */
static inline bool time_may_be_stand_in(int64_t time)
{
    const int64_t february_1970 = INT64_C(2678400000);
    const int64_t year_9999 = INT64_C(253370764800000);
    return time < february_1970 || time >= year_9999;
}

/* Whether `text` is the Unix epoch in any zone, or the zero, first or last date of a common
 * database, spreadsheet or language. */
bool time_is_stand_in(Slice text, const TimeRules *rules);
