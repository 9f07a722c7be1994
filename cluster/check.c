#include "base/error.h"
#include "cluster/state.h"
#include "index/store/check_report.h"

static void move_into(CheckReport *whole, CheckReport *part)
{
    whole->files += part->files;
    whole->bytes += part->bytes;
    gsize count = 0;
    g_autofree Damage *damage = g_array_steal(part->damage, &count);
    g_array_append_vals(whole->damage, damage, (guint)count);
}

/* A shard that no node has ever owned, and no replay has written, is empty rather than lost. */
static CheckReport *check_shard(const char *directory, bool repair, GError **error)
{
    g_autoptr(GError) cause = NULL;
    CheckReport *report =
        repair ? store_repair(directory, NULL, &cause) : store_check(directory, &cause);
    if (report)
        return report;
    g_auto(ShardOwner) owner = {0};
    if (cause->code == ERROR_NOT_FOUND && shard_owner_read(directory, &owner, NULL) && !owner.epoch)
        return check_report_new();
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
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
        g_autoptr(CheckReport) part = check_shard(cluster->slots[i].directory, repair, error);
        if (!part)
            return NULL;
        if (whole)
            move_into(whole, part);
        else
            whole = g_steal_pointer(&part);
    }
    return g_steal_pointer(&whole);
}
