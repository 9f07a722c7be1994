/* The dates that feeds write and time_parse does not read. */
#pragma once

/* Returns a new spelling of `written` that time_parse reads, or else a copy of it. It mends the
 * names of days and months in the languages of western Europe, a zone such as Europe/Paris, an
 * offset without its sign, and a year or month without a day. */
char *feed_date_respell(const char *written);
