/* --dry-run: the first records of each input, as they are understood. */
#include "base/error.h"
#include "consumer/replay/driver.h"
#include "index/time/calendar.h"

#include <jansson.h>

typedef struct {
    ReplayDriver driver;
    size_t limit;
    ReplayPreviewRow row;
    void *context;
    size_t shown; /* of this input */
    Decoder *decoder;
    const Chunk *chunk;
    uint64_t line;
} Preview;

static json_t *string_of(Slice text)
{
    return json_stringn(text.length ? text.data : "", text.length);
}

/* A tag with several values is shown with commas between them. */
static json_t *describe_labels(const Record *record)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < record->label_count; i++) {
        const Label *label = &record->labels[i];
        g_autofree char *name = g_strndup(label->name.data, label->name.length);
        const char *earlier = json_string_value(json_object_get(labels, name));
        json_object_set_new(labels, name,
                            json_sprintf("%s%s%.*s", earlier ? earlier : "", earlier ? ", " : "",
                                         (int)label->value.length, label->value.data));
    }
    return labels;
}

static json_t *describe_fields(const Decoder *decoder)
{
    json_t *fields = json_object();
    for (Role role = 0; role < ROLE_NAMED_COUNT; role++) {
        const JsonNode *field = decoder->fields.nodes[role];
        const char *path = decoder->rules->paths[role];
        if (field)
            json_object_set_new(fields, role_name(role),
                                string_of(path ? slice_of(path) : field->key));
    }
    return fields;
}

/* Takes `values`, which replace the nulls of a row. */
static void show(Preview *preview, json_t *values)
{
    json_t *row = json_pack("{s:s,s:I,s:n,s:n,s:n,s:n,s:n,s:{},s:{},s:n}", "file",
                            preview->chunk->name, "line", (json_int_t)preview->line, "time",
                            "source", "url", "title", "body", "tags", "fields", "rejected");
    json_object_update_new(row, values);
    preview->row(preview->context, row);
    json_decref(row);
    preview->shown++;
}

static void show_record(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    Preview *preview = context;
    if (preview->shown == preview->limit)
        return;
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(record->time, NULL, time);
    json_t *tags = describe_labels(record);
    json_t *values = json_pack("{s:s,s:O?,s:o,s:o,s:o,s:o,s:o}", "time", time, "source",
                               json_object_get(tags, LABEL_SOURCE), "url", string_of(record->url),
                               "title", string_of(record->title), "body", string_of(record->body),
                               "tags", tags, "fields", describe_fields(preview->decoder));
    json_object_del(tags, LABEL_SOURCE);
    show(preview, values);
}

static void show_reject(void *context, G_GNUC_UNUSED Slice raw, G_GNUC_UNUSED const char *kind,
                        const char *reason)
{
    Preview *preview = context;
    if (preview->shown < preview->limit)
        show(preview, json_pack("{s:s}", "rejected", reason));
}

/* It fails once enough is shown, so that the rest of the input is not read. read_input then drops
 * that error. */
static bool take_chunk(ReplayDriver *driver, Chunk *chunk, GError **error)
{
    Preview *preview = (Preview *)driver;
    preview->chunk = chunk;
    chunk_decode(chunk, preview->decoder, &(RecordSink){show_record, show_reject, preview},
                 &preview->line);
    chunk_free(chunk);
    if (preview->shown < preview->limit)
        return true;
    g_set_error_literal(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "enough has been shown");
    return false;
}

static bool read_input(ReplayDriver *driver, const ReplayInput *input, GError **error)
{
    Preview *preview = (Preview *)driver;
    preview->shown = 0;
    if (replay_driver_read(driver, input, error))
        return true;
    if (preview->shown < preview->limit)
        return false;
    g_clear_error(error);
    return true;
}

bool replay_preview(InputFormat *input_format, const ReplayInputs *inputs,
                    const ReplayObserver *observer, size_t limit, ReplayPreviewRow row,
                    void *context, GError **error)
{
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    Preview preview = {
        .driver = {.input_format = input_format,
                   .inputs = inputs,
                   .observer = observer,
                   .read_input = read_input,
                   .take = take_chunk},
        .limit = limit,
        .row = row,
        .context = context,
        .decoder = decoder,
    };
    return replay_driver_run(&preview.driver, error);
}
