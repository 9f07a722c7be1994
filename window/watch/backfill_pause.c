#include "window/watch/backfill_pause.h"

#include "window/watch/limits.h"

#include <glib.h>

int64_t backfill_pause_until(BackfillPause *pause, WaitingOffer offer, int64_t now)
{
    uint64_t added = offer.stories - MIN(pause->stories, offer.stories);
    pause->stories = offer.stories;
    if (added * offer.watches >= LIMIT_BACKFILL_WORK)
        pause->until = MIN(now + LIMIT_BACKFILL_GAP, offer.waiting_since + LIMIT_BACKFILL_PAUSE);
    return pause->until;
}
