/* Remembers the Piece of each form that a scorer has met. Its size is fixed, so it costs the same
 * for a segment with any number of forms. One thread uses it at a time. */
#pragma once

#include "index/tone/piece.h"
#include "index/tone/plain_text.h"

typedef struct PieceCache PieceCache;

PieceCache *piece_cache_new(const ToneModel *model);
void piece_cache_free(PieceCache *cache);

/* These say whose forms are looked up from now on. */
void piece_cache_use_segment(PieceCache *cache, const Segment *segment);
void piece_cache_use_text(PieceCache *cache, const PlainText *text);

void piece_cache_look_up(PieceCache *cache, const uint32_t *forms, size_t count, Piece *pieces);
