/* Small files that others keep in a data directory, such as the watch list: DATA/state/NAME. They
 * are checksummed, replaced atomically, checked, and included in backups. They need no open store,
 * and any thread may use them. A name is made of letters, digits, `-` and `.`. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

#define SIDE_FOLDER "state"

/* Fails with ERROR_NOT_FOUND or ERROR_DAMAGED. */
GBytes *side_file_read(const char *directory, const char *name, GError **error);

/* Durable when it returns. Creates the directory if need be. */
bool side_file_write(const char *directory, const char *name, Slice contents, GError **error);

/* Changes whenever the file does; 0 if there is none. */
uint64_t side_file_stamp(const char *directory, const char *name);

/* Excludes other threads and processes between reading a side file and writing it back. Taking the
 * lock waits until it is free. */
typedef struct SideLock SideLock;

SideLock *side_lock_take(const char *directory, GError **error);
void side_lock_release(SideLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideLock, side_lock_release)

bool side_files_copy(const char *directory, const char *target, GError **error);

/* The names of all side files, in a new array. */
GPtrArray *side_file_list(const char *directory, GError **error);
