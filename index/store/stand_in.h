/* A stand-in takes the place of a listed segment whose file cannot be opened. It has the segment's
 * times, size and fingerprint but no contents, and segment_is_intact fails on it with the cause. So
 * only what needs those times fails, and the next manifest still lists the file. */
#pragma once

#include "index/store/manifest.h"

/* `cause` is the error of opening `path`. Returns NULL, with that error, if it is not the file that
 * is at fault, or if the summary describes no segment. */
Segment *stand_in_new(const char *path, const SegmentSummary *summary, const GError *cause,
                      GError **error);

bool segment_is_stand_in(const Segment *segment);
