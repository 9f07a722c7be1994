/* Limits of watches, each with its reason. LIMIT_WATCHES is in index/limits.h. */
#pragma once

/* A name is part of two Redis keys and of every row that is announced. */
#define LIMIT_WATCH_NAME_BYTES 200

/* By default Redis holds this many rows over all watches, which take about 340 MB there. */
#define LIMIT_RETAINED_ROWS 2000000
