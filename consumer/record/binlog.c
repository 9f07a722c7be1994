/* Each changed row is rewritten as Debezium would have sent it, so one reader applies them all. */
#include "consumer/record/binlog.h"

#include "base/scan.h"
#include "consumer/record/debezium.h"
#include "consumer/record/format1.h"

/* Returns Debezium's `op` for an event's type, or NULL if the type names none. */
static const char *operation_of(Slice type)
{
    static const char *const writes[] = {"insert", "update", "bootstrap-insert", "init", NULL};
    static const char *const deletes[] = {"delete", NULL};
    static const char *const truncates[] = {"truncate", NULL};
    if (scan_is_any_of(type, writes))
        return "u";
    if (scan_is_any_of(type, deletes))
        return "d";
    return scan_is_any_of(type, truncates) ? "t" : NULL;
}

static bool concerns_no_row(const JsonNode *event, Slice type)
{
    static const char *const marks[] = {"bootstrap-start", "bootstrap-complete", "query", NULL};
    return scan_is_any_of(type, marks) || field_text(event, "sql").length;
}

static void append_slice(GString *json, Slice text)
{
    g_string_append_len(json, text.data, (gssize)text.length);
}

/* `old` has only the columns that an update changed. */
static void append_row_before(GString *json, const JsonNode *row, const JsonNode *old)
{
    g_string_append_c(json, '{');
    FOR_EACH_CHILD (column, row) {
        g_autofree char *name = g_strndup(column->key.data, column->key.length);
        g_string_append_printf(json, "%s\"%s\":", column == row + 1 ? "" : ",", name);
        append_slice(json, (field_named(old, name) ?: column)->raw);
    }
    g_string_append_c(json, '}');
}

static void open_row(Decoder *decoder, const char *operation, const JsonNode *row,
                     const JsonNode *old, Slice raw)
{
    g_autoptr(GString) json = g_string_new(NULL);
    g_string_printf(json, "{\"op\":\"%s\",\"%s\":", operation,
                    g_str_equal(operation, "d") ? "before" : "after");
    append_slice(json, row ? row->raw : slice_of("null"));
    if (old && old->kind == NODE_OBJECT && g_str_equal(operation, "u")) {
        g_string_append(json, ",\"before\":");
        append_row_before(json, row, old);
    }
    g_string_append_c(json, '}');
    const JsonNode *event = debezium_parse_inner(decoder, (Slice){json->str, json->len});
    if (event) {
        debezium_open(decoder, event, raw);
        return;
    }
    decoder_refuse(decoder, REJECT_SHAPE,
                   "a change event whose row is too large, or has a quote in a column's name");
    decoder_reject(decoder, raw);
}

/* Canal lists the rows of one statement, and their old values in the same order. */
static void open_rows(Decoder *decoder, const char *operation, const JsonNode *rows,
                      const JsonNode *olds, Slice raw)
{
    const JsonNode *old = olds && olds->kind == NODE_ARRAY ? olds + 1 : NULL;
    FOR_EACH_CHILD (row, rows) {
        old = old && old < olds + olds->size ? old : NULL;
        open_row(decoder, operation, row, row->kind == NODE_OBJECT ? old : NULL, raw);
        old = old ? old + old->size : NULL;
    }
}

bool binlog_open(Decoder *decoder, const JsonNode *event, Slice raw)
{
    Slice type = field_text(event, "type");
    if (!type.length || !field_named(event, "ts") || !field_named(event, "database"))
        return false;
    const char *operation = operation_of(type);
    if (!operation)
        return concerns_no_row(event, type);
    const JsonNode *data = field_named(event, "data");
    const JsonNode *old = field_named(event, "old");
    bool is_one_row = data && data->kind == NODE_OBJECT;
    RecordEvent outer = decoder->event;
    decoder->event.has_true_epochs = true;
    decoder->event.format1_time = is_one_row ? format1_field(decoder, ROLE_TIME) : NULL;
    if (data && data->kind == NODE_ARRAY)
        open_rows(decoder, operation, data, old, raw);
    else
        open_row(decoder, operation, is_one_row ? data : NULL, is_one_row ? old : NULL, raw);
    decoder->event = outer;
    return true;
}
