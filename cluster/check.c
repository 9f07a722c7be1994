#include "base/error.h"
#include "cluster/state.h"

static void move_into(CheckReport *whole, CheckReport *part)
{
    whole->files += part->files;
    whole->bytes += part->bytes;
    gsize count = 0;
    g_autofree Damage *damage = g_array_steal(part->damage, &count);
    g_array_append_vals(whole->damage, damage, (guint)count);
}

CheckReport *cluster_check(Cluster *cluster, bool repair, GError **error)
{
    if (repair && !cluster_is_stopped(cluster)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "stop the cluster's nodes to repair it");
        return NULL;
    }
    G_GNUC_UNUSED g_autoptr(Lease) lease = lease_take(cluster->leases);
    g_autoptr(CheckReport) whole = NULL;
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        const char *directory = cluster->places[i].directory;
        g_autoptr(CheckReport) part =
            repair ? store_repair(directory, NULL, error) : store_check(directory, error);
        if (!part)
            return NULL;
        if (whole)
            move_into(whole, part);
        else
            whole = g_steal_pointer(&part);
    }
    return g_steal_pointer(&whole);
}
