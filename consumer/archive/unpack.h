/* Unpacks gz, zst, xz, bz2, lz4, zip and tar. They are recognised by their contents, and may be
 * nested. */
#pragma once

#include "consumer/archive/stream.h"

/* `name` is the input's name, followed by the member's path within it. */
typedef bool (*UnpackVisit)(void *context, Stream *stream, const char *name, GError **error);

/* Visits each file in `stream`, or `stream` itself if it is not packed. An error starts with the
 * name of the file. */
bool unpack(Stream *stream, const char *name, UnpackVisit visit, void *context, GError **error);

/* Whether a file in a folder or an archive should be skipped because it holds no records, such as a
 * hidden file, a README, a picture or a checksum. */
bool unpack_is_clutter(const char *path);

/* Whether a folder should be skipped as hidden. The rules of unpack_is_clutter do not apply to
 * folders, because crawlers name those after sites, such as abc.com.py. */
bool unpack_is_hidden(const char *name);
