/* Leases keep a cluster's segments from being deleted under their readers.
 *
 * On NFS, a file that another host deletes is gone at once, and touching its map raises SIGBUS. So
 * a process creates an empty file in the cluster's folder of leases before it learns which segments
 * there are, and removes it once it no longer reads them. The owner of a shard deletes a segment
 * that it has retired only when all the leases that existed at that moment have ended (retired.h).
 *
 * Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LEASE_FOLDER "readers"
#define LEASE_SUFFIX ".lease"

/* A lease is reference-counted. A thread of its own renews it until the last reference goes. */
typedef struct Lease Lease;

/* Returns NULL if this user may not write the folder, or the disk is full. */
Lease *lease_take(const char *folder);

/* Both accept NULL. */
Lease *lease_ref(Lease *lease);
void lease_unref(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_unref)

/* A new array of the names of other processes' leases, or NULL if the folder cannot be listed. It
 * removes those that are no longer renewed. This process's own are left out, because a host keeps a
 * deleted file for as long as it has it mapped. A file without LEASE_SUFFIX is left alone. */
GPtrArray *leases_of_others(const char *folder);
