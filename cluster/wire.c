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

/* The numbers that a maintenance request starts with. */
typedef struct {
    uint32_t kind;
    uint32_t withdrawals;
    int64_t before;
    TimeRange range;
} MaintenanceHeader;

static void append_text(const char *text, Buffer *request)
{
    buffer_append(request, text ? text : "", text ? strlen(text) + 1 : 1);
}

void wire_write_maintenance(const MaintenanceRequest *maintenance, Buffer *request)
{
    const RemovalRequest *removal = &maintenance->removal;
    MaintenanceHeader header = {maintenance->kind, removal->withdrawals, maintenance->before,
                                removal->range};
    buffer_append(request, &header, sizeof header);
    append_text(maintenance->target, request);
    append_text(removal->query, request);
    append_text(removal->where, request);
}

static bool take_text(Slice *request, const char **text)
{
    Slice taken;
    *text = request->data;
    return slice_take(request, strnlen(request->data, request->length) + 1, &taken);
}

static bool is_complete(const MaintenanceRequest *maintenance)
{
    switch (maintenance->kind) {
    case MAINTENANCE_COMPACT:
    case MAINTENANCE_PRUNE:
    case MAINTENANCE_REMOVE:
        return true;
    case MAINTENANCE_BACKUP:
        return g_path_is_absolute(maintenance->target);
    }
    return false;
}

bool wire_read_maintenance(Slice request, MaintenanceRequest *maintenance, GError **error)
{
    MaintenanceHeader header = {0};
    bool has_header = slice_take_copy(&request, &header, sizeof header);
    *maintenance = (MaintenanceRequest){
        .kind = header.kind,
        .before = header.before,
        .removal = {.range = header.range, .withdrawals = header.withdrawals},
    };
    return (has_header && take_text(&request, &maintenance->target) &&
            take_text(&request, &maintenance->removal.query) &&
            take_text(&request, &maintenance->removal.where) && is_complete(maintenance)) ||
           FAIL(error, ERROR_FAILED, "a maintenance request is malformed");
}
