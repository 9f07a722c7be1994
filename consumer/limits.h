/* Limits of reading inputs, each with its reason. docs/inputs.md lists them. */
#pragma once

#include "index/limits.h"

/* A record past LIMIT_RECORD_BYTES is set aside whole up to this size, and only its start beyond,
 * so that a file without line ends cannot fill memory. */
#define LIMIT_KEPT_BYTES (16 << 20)

/* A feed is parsed whole, in several times its size. The largest podcasts' have about 20 MB. */
#define LIMIT_FEED_BYTES (64 << 20)

/* A .tar.gz of .zip files of .gz files fits. An archive can contain itself. */
#define LIMIT_ARCHIVE_DEPTH 6

/* Clocks and zones err by a day at most; a story from further ahead has a wrong date. */
#define LIMIT_DAYS_AHEAD 2

/* 1 January 1800. Earlier dates are placeholders, such as year 1 or 1753, or slips. */
#define LIMIT_EARLIEST_TIME (-INT64_C(5364662400000))
