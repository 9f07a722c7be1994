/* Renders a long list of hits on all idle cores. Each thread renders a batch of hits into memory,
 * and sends it on when all earlier batches have been sent. */
#pragma once

#include "index/query/parallel.h"
#include "index/query/search/hit_reader.h"

/* The members after `renderer` are zero at first. */
typedef struct {
    const HitReader *reader; /* the threads' readers are set up as this one is */
    const SearchRenderer *renderer;
    Buffer hits;       /* the RankedHits that wait */
    Buffer ends;       /* for each full batch, the uint32_t index of the hit after its last */
    size_t open_words; /* the words of the hits after the last full batch */
    Reservation reservation;
    Turnstile turnstile;
    atomic_bool stopped; /* the renderer wants no more */
} HitBatches;

/* Adds a hit, and renders those that wait if they are many. Both functions return false if the
 * evaluation has failed, or the renderer wants no more. */
bool hit_batches_add(HitBatches *batches, RankedHit hit);
bool hit_batches_flush(HitBatches *batches);

void hit_batches_clear(HitBatches *batches);
