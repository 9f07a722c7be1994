#include "consumer/record/columns.h"

#include "consumer/limits.h"
#include "consumer/record/story.h"

static bool holds_only(const JsonNode *array, NodeKind kind)
{
    if (!array || array->kind != NODE_ARRAY)
        return false;
    FOR_EACH_CHILD (item, array)
        if (item->kind != kind)
            return false;
    return true;
}

/* Spells the row as an object. Returns false unless it has one value for each name. */
static bool spell_row(const JsonNode *names, const JsonNode *row, Buffer *out)
{
    const JsonNode *name = names + 1;
    out->length = 0;
    FOR_EACH_CHILD (value, row) {
        if (name == names + names->size || out->length > LIMIT_RECORD_BYTES)
            return false;
        BUFFER_PUSH(out, char, name == names + 1 ? '{' : ',');
        buffer_append(out, name->raw.data, name->raw.length);
        BUFFER_PUSH(out, char, ':');
        buffer_append(out, value->raw.data, value->raw.length);
        name++;
    }
    BUFFER_PUSH(out, char, '}');
    return name == names + names->size;
}

static void open_row(Decoder *decoder, const JsonNode *names, const JsonNode *row)
{
    Buffer *text = &decoder->inner_text;
    const JsonNode *object = NULL;
    if (!spell_row(names, row, text) ||
        document_parse(&decoder->inner, (Slice){text->data, text->length}, &object) != DOM_PARSED) {
        decoder_refuse(decoder, REJECT_SHAPE, "a row that does not fit the table's %u columns",
                       names->size - 1);
        decoder_reject(decoder, row->raw);
        return;
    }
    Record record;
    fields_find(&decoder->fields, object, decoder->rules, &decoder->names);
    story_emit(decoder, object, 0, object->raw, &record);
}

bool columns_open(Decoder *decoder, const JsonNode *reply)
{
    const JsonNode *data = field_named(reply, "data");
    bool is_wrapped = data && data->kind == NODE_OBJECT;
    const JsonNode *names =
        is_wrapped ? field_named(data, "fields") : field_named(reply, "columns");
    const JsonNode *rows = is_wrapped ? field_named(data, "items") : data;
    if (!holds_only(names, NODE_STRING) || !holds_only(rows, NODE_ARRAY))
        return false;
    FOR_EACH_CHILD (row, rows)
        open_row(decoder, names, row);
    return true;
}
