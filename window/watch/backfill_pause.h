/* Holds the engine's next pass back while a backfill keeps adding stories that will take seconds to
 * count. A pass would take the cores from ingest, and the rows that it gave, often millions, would
 * be written to Redis only to change or expire with the next. A zeroed pause holds nothing back. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Times are monotonic microseconds. */
typedef struct {
    uint64_t stories; /* in the newest snapshot that it knows of */
    int64_t until;
} BackfillPause;

/* An offered snapshot that the engine has yet to take. */
typedef struct {
    uint64_t stories;
    size_t watches;
    int64_t waiting_since; /* when the oldest snapshot that was not taken was offered */
} WaitingOffer;

/* Returns the time before which no pass should take the offer, which may be past. */
int64_t backfill_pause_until(BackfillPause *pause, WaitingOffer offer, int64_t now);
