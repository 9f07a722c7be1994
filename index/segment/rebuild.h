/* Brings a segment that an older analyser made up to date, from the stories that it stores.
 *
 * A query is parsed by the current analyser, so it must not read an outdated segment's terms. Until
 * the store has replaced the segment, queries read a rebuilt copy instead. The copy depends only on
 * the old segment and on the build, so every process and node makes the same one, and it is byte
 * for byte the segment that the store later writes. Any thread may call these functions. */
#pragma once

#include "index/segment/segment.h"

/* Analyses the text again and keeps everything else; sentence_tones.h says what becomes of kept
 * tone. Returns a reference to an array of Segment that holds every story, tombstones included, in
 * the same order. There is one segment unless the new forms are too many for one. Fails with
 * ERROR_DAMAGED. */
GPtrArray *segment_rebuild(const Segment *segment, GError **error);

/* The segment whose terms and text a query reads: `segment` itself or, if that is outdated, its
 * rebuilt copy, in which the stories have the same numbers. The first caller makes the copy, and it
 * lives as long as `segment`. Fails with ERROR_DAMAGED; with ERROR_UNAVAILABLE if the stories no
 * longer fit in one segment; or with ERROR_FAILED if a temporary file cannot be written. */
const Segment *segment_for_queries(const Segment *segment, GError **error);

/* The bytes of such copies that stay in memory; the rest are mapped from temporary files. It is
 * LIMIT_REBUILT_BYTES unless a test has lowered it. */
extern size_t rebuilt_memory_limit;
