/* Deletes the segment files that no manifest lists any more. In a cluster each waits for the
 * processes that may still be reading it (lease.h), within the bounds in limits.h. The list is not
 * stored: the next owner finds the files that are left, and retires them again.
 *
 * One thread uses it at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct RetiredFiles RetiredFiles;

/* `leases` is the cluster's folder of leases, or NULL to delete each file as it is added. `shared`
 * is as in StoreConfig. */
RetiredFiles *retired_files_new(const char *leases, bool shared);
void retired_files_free(RetiredFiles *retired);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RetiredFiles, retired_files_free)

void retired_files_add(RetiredFiles *retired, const char *path);

/* Deletes the files whose wait is over. A file's wait begins at the first sweep after it was added,
 * by when no new snapshot may hold it. `now` is monotonic, and `live_bytes` is the size of the
 * segments that are still listed. */
void retired_files_sweep(RetiredFiles *retired, uint64_t live_bytes, int64_t now);
