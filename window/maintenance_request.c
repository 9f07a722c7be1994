#include "window/maintenance_request.h"

bool store_maintain(Store *store, const char *directory, const MaintenanceRequest *request,
                    MaintenanceReport *report, GError **error)
{
    switch (request->kind) {
    case MAINTENANCE_COMPACT:
        return store_compact(store, &report->compact, error);
    case MAINTENANCE_PRUNE:
        return store_prune(store, request->before, &report->prune, error);
    case MAINTENANCE_BACKUP:
        return store_backup(store, request->target, &report->backup, error);
    case MAINTENANCE_REMOVE:
        return removal_run(store, directory, &request->removal, &report->removal, error);
    }
    g_assert_not_reached();
}
