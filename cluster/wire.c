#include "cluster/wire.h"

#include "base/error.h"
#include "cluster/limits.h"

void wire_write_delivery(Slice *entries, const char *histories, Buffer *request)
{
    bool is_last =
        record_entries_prefix(*entries, CLUSTER_DELIVERY_BYTES).length == entries->length;
    Slice text = slice_of(is_last && histories ? histories : "{}");
    buffer_append(request, &(uint32_t){(uint32_t)text.length}, sizeof(uint32_t));
    buffer_append(request, text.data, text.length);
    record_batch_pack(entries, CLUSTER_DELIVERY_BYTES, request);
}

bool wire_read_delivery(Slice request, RecordBatch *records, json_t **histories, GError **error)
{
    uint32_t length = 0;
    Slice text;
    json_auto_t *parsed = NULL;
    if (slice_take_copy(&request, &length, sizeof length) && slice_take(&request, length, &text))
        parsed = json_loadb(text.data, text.length, 0, NULL);
    if (!json_is_object(parsed))
        return FAIL(error, ERROR_FAILED, "the positions of a delivery are malformed");
    if (!record_batch_open(request, records, error))
        return false;
    *histories = json_incref(parsed);
    return true;
}

void wire_write_maintenance(const MaintenanceRequest *maintenance, Buffer *request)
{
    const char *target = maintenance->target ? maintenance->target : "";
    buffer_append(request, &(uint32_t){maintenance->kind}, sizeof(uint32_t));
    buffer_append(request, &maintenance->before, sizeof maintenance->before);
    buffer_append(request, target, strlen(target) + 1);
}

static bool is_complete(const MaintenanceRequest *maintenance)
{
    switch (maintenance->kind) {
    case MAINTENANCE_COMPACT:
    case MAINTENANCE_PRUNE:
        return true;
    case MAINTENANCE_BACKUP:
        return g_path_is_absolute(maintenance->target);
    }
    return false;
}

bool wire_read_maintenance(Slice request, MaintenanceRequest *maintenance, GError **error)
{
    uint32_t kind = 0;
    int64_t before = 0;
    bool whole = slice_take_copy(&request, &kind, sizeof kind) &&
                 slice_take_copy(&request, &before, sizeof before) && request.length &&
                 request.data[request.length - 1] == '\0';
    *maintenance = (MaintenanceRequest){kind, before, request.data};
    return (whole && is_complete(maintenance)) ||
           FAIL(error, ERROR_FAILED, "a maintenance request is malformed");
}
