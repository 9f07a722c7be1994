/* Recognises the " - Source Name" that aggregators append to a title. Ingest makes it a gap when it
 * names the story's source (markup.h), but a plain text has no source. So this goes by how the
 * words look, and a title scores the same with and without them. */
#pragma once

#include "index/tone/piece.h"

/* How many of the pieces are left without trailing names of outlets. A separator stays, since its
 * gap may also hold the title's last mark. There are at most LIMIT_TONE_PIECES pieces. */
size_t outlet_trim(const ToneModel *model, Pieces pieces);
