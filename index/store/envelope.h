/* The first line of a manifest or side file, which gives its kind, its version and a checksum of
 * the rest:
 *
 *     tidings manifest 1 9f86d081884c7d65
 */
#pragma once

#include "index/segment/segment.h"

GBytes *envelope_seal(const char *kind, unsigned version, Slice contents);

/* The contents of a file. Fails with ERROR_NOT_FOUND, ERROR_DAMAGED, or ERROR_FAILED for a newer
 * version. */
GBytes *envelope_read(const char *path, const char *kind, GError **error);

/* Sets ERROR_DAMAGED, with advice, and returns false. */
bool report_damage(const char *path, const char *problem, GError **error);
