/* A running monitor's thread that keeps the tone caches (index/store/tone_cache.h). It saves what
 * queries and watches have scored. On an idle core it also scores every written story without a
 * target, newest first, so that a query without words seldom has to. In a cluster only the leader
 * does that. */
#pragma once

#include "monitor/backend.h"
#include "window/watch/engine.h"

typedef struct ToneFiller ToneFiller;

/* The arguments outlive it. It follows the engine's snapshots. */
ToneFiller *tone_filler_start(const char *directory, Backend *backend, WatchEngine *engine);

/* Interrupts its work, and frees it. */
void tone_filler_stop(ToneFiller *filler);
