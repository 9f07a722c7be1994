/* The options that describe an input's records (docs/inputs.md). */
#pragma once

/* The options as the user typed them. input_format_new checks them. NULL selects the default, and
 * the lists end with NULL. */
typedef struct {
    const char *input;         /* --input stories|ngrams */
    const char *const *fields; /* --field ROLE=a.b.c */
    const char *const *tags;   /* --tag NAME=a.b.c */
    const char *key;           /* --key ROLE,ROLE: what makes an identity */
    const char *keep;          /* --keep last|first */
    const char *input_tz;      /* --input-tz ZONE */
    const char *default_time;  /* --default-time TIME|now, for records that have none */
    const char *time_format;   /* --time-format PATTERN, as for strptime */
    const char *date_order;    /* --date-order dmy|mdy|ymd */
    const char *encoding;      /* --encoding NAME, as for iconv */
} InputOptions;
