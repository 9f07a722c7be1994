#include "api/commands/story_rows.h"

#include "api/command/values.h"
#include "base/error.h"
#include "consumer/json/document.h"
#include "index/record.h"
#include "index/seam.h"
#include "sink/render/paint.h"

enum {
    MOST_FIELDS = 64, /* each may be as large as the record */
    LONGEST_PAIR = sizeof ",[4294967295,4294967295]",
};

typedef enum {
    FIELD_TIME,
    FIELD_SOURCE,
    FIELD_URL,
    FIELD_TITLE,
    FIELD_BODY,
    FIELD_SNIPPET,
    FIELD_HIGHLIGHTS,
    FIELD_TONE,
    FIELD_SENTENCE,
    FIELD_SCORE,
    FIELD_RECORD,
    FIELD_OTHER,
} FieldKind;

const RowColumn story_columns[] = {
    [FIELD_TIME] = {"time", CELL_TIME, "When it was published"},
    [FIELD_SOURCE] = {"source", CELL_TEXT, "Who published it"},
    [FIELD_URL] = {"url", CELL_TEXT, "As it came in"},
    [FIELD_TITLE] = {"title", CELL_TEXT, "As it came in"},
    [FIELD_BODY] = {"body", CELL_TEXT, "All its texts but the title; only through --fields"},
    [FIELD_SNIPPET] = {"snippet", CELL_TEXT, "Plain text around the matches"},
    [FIELD_HIGHLIGHTS] = {"highlights", CELL_ARRAY,
                          "The matches, as [begin, end] in code points of the snippet"},
    [FIELD_TONE] = {"tone", CELL_NUMBER, "How good the news is for the matches, -1 to 1"},
    [FIELD_SENTENCE] = {"sentence", CELL_TEXT, "The sentence that weighed most in the tone"},
    [FIELD_SCORE] = {"score", CELL_NUMBER, "BM25, when sorted by relevance"},
    [FIELD_RECORD] = {"record", CELL_OBJECT, "Every field, as it came in"},
    [FIELD_OTHER] = {0},
};

typedef struct {
    FieldKind kind;
    const char *name;
    bool found;
} Field;

struct StoryRows {
    Rows *rows;
    GTimeZone *zone;
    GStrv names;
    Field fields[MOST_FIELDS];
    size_t field_count;
    bool has_written;
    StoryReader *reader;
    Buffer text;
    Buffer record;
    Document document;
    const JsonNode *root; /* of this story's record, once a field has needed it */
};

static bool add_field(StoryRows *writer, const char *name, GError **error)
{
    for (size_t i = 0; i < writer->field_count; i++)
        if (strcmp(writer->fields[i].name, name) == 0)
            return true;
    if (writer->field_count == MOST_FIELDS)
        return FAIL(error, ERROR_USAGE, "--fields takes at most %d names", MOST_FIELDS);
    FieldKind kind = 0;
    while (kind < FIELD_OTHER && strcmp(story_columns[kind].name, name) != 0)
        kind++;
    writer->fields[writer->field_count++] = (Field){kind, name, kind != FIELD_OTHER};
    rows_add_column(writer->rows,
                    kind == FIELD_OTHER ? (RowColumn){name, CELL_ANY, NULL} : story_columns[kind]);
    return true;
}

StoryRows *story_rows_new(Rows *rows, const char *fields, GTimeZone *zone, GError **error)
{
    g_autoptr(StoryRows) writer = g_new0(StoryRows, 1);
    writer->rows = rows;
    writer->zone = zone;
    writer->reader = story_reader_new();
    writer->names = g_strsplit(fields, ",", 0);
    for (char **name = writer->names; *name; name++)
        if (*g_strstrip(*name) && !add_field(writer, *name, error))
            return NULL;
    if (writer->field_count)
        return g_steal_pointer(&writer);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "--fields needs names, such as time,title,url");
    return NULL;
}

void story_rows_free(StoryRows *writer)
{
    g_strfreev(writer->names);
    story_reader_free(writer->reader);
    buffer_clear(&writer->text);
    buffer_clear(&writer->record);
    document_clear(&writer->document);
    g_free(writer);
}

void story_rows_prepare(const StoryRows *writer, SearchOptions *options)
{
    for (size_t i = 0; i < writer->field_count; i++) {
        FieldKind kind = writer->fields[i].kind;
        options->snippets |= kind == FIELD_SNIPPET || kind == FIELD_HIGHLIGHTS;
        options->tone |= kind == FIELD_TONE || kind == FIELD_SENTENCE;
        options->sentence |= kind == FIELD_SENTENCE;
    }
}

static Slice read_record(StoryRows *writer, const SearchHit *hit)
{
    if (writer->record.length == 0)
        story_reader_json(writer->reader, hit->segment, hit->story, &writer->record);
    return text_of(&writer->record);
}

static Slice read_text(StoryRows *writer, const SearchHit *hit, Slice codes)
{
    writer->text.length = 0;
    story_reader_text(writer->reader, hit->segment, codes, &writer->text);
    return text_of(&writer->text);
}

/* Each seam between joined fields is shown as a plain blank line. */
static void write_body(StoryRows *writer, const SearchHit *hit, Rows *rows)
{
    Slice text = read_text(writer, hit, story_codes(hit->segment, hit->story).body);
    g_auto(Buffer) plain = {0};
    for (const char *seam; (seam = memmem(text.data, text.length, TEXT_SEAM, strlen(TEXT_SEAM)));) {
        buffer_append(&plain, text.data, (size_t)(seam - text.data));
        text_append(&plain, "\n\n");
        slice_take(&text, (size_t)(seam - text.data) + strlen(TEXT_SEAM), &(Slice){0});
    }
    buffer_append(&plain, text.data, text.length);
    rows_text(rows, text_of(&plain));
}

/* The positions are in characters, not bytes, since that is how most languages index a string. */
static Slice list_highlights(StoryRows *writer, const SearchHit *hit)
{
    Buffer *list = &writer->text;
    list->length = 0;
    text_append(list, "[");
    glong end = 0;
    const char *counted = hit->snippet.data;
    for (size_t i = 0; i < hit->highlight_count; i++) {
        const char *first = hit->snippet.data + hit->highlights[i].begin;
        const char *last = hit->snippet.data + hit->highlights[i].end;
        glong begin = end + g_utf8_pointer_to_offset(counted, first);
        end = begin + g_utf8_pointer_to_offset(first, last);
        counted = last;
        char *room = buffer_reserve(list, LONGEST_PAIR);
        list->length +=
            (size_t)g_snprintf(room, LONGEST_PAIR, "%s[%ld,%ld]", i ? "," : "", begin, end);
    }
    text_append(list, "]");
    return text_of(list);
}

/* Finds the value at a dotted path, allowing for keys that themselves contain a full stop. */
static const JsonNode *find_path(const JsonNode *object, Slice path)
{
    if (object->kind != NODE_OBJECT)
        return NULL;
    FOR_EACH_CHILD (child, object) {
        size_t length = child->key.length;
        if (slice_equal(path, child->key))
            return child;
        if (!slice_starts_with(path, child->key) || path.data[length] != '.')
            continue;
        const JsonNode *found =
            find_path(child, (Slice){path.data + length + 1, path.length - length - 1});
        if (found)
            return found;
    }
    return NULL;
}

static void write_other(StoryRows *writer, const SearchHit *hit, Field *field)
{
    G_STATIC_ASSERT((int)BUFFER_SLACK >= (int)DOM_PADDING);
    if (!writer->root &&
        document_parse(&writer->document, read_record(writer, hit), &writer->root) != DOM_PARSED)
        writer->root = NULL;
    const JsonNode *node = writer->root ? find_path(writer->root, slice_of(field->name)) : NULL;
    Slice tag = node ? (Slice){0} : story_label(hit->segment, hit->story, slice_of(field->name));
    field->found |= node || tag.length;
    if (tag.length)
        rows_text(writer->rows, tag);
    else if (!node || node->kind == NODE_NULL)
        rows_null(writer->rows);
    else if (node->kind == NODE_STRING && !rows_are_json(writer->rows))
        rows_text(writer->rows, node->text);
    else
        rows_json(writer->rows, node->raw);
}

static void write_field(StoryRows *writer, const SearchHit *hit, Field *field)
{
    Rows *rows = writer->rows;
    switch (field->kind) {
    case FIELD_TIME:
        rows_time(rows, hit->time, writer->zone);
        break;
    case FIELD_SOURCE:
        rows_text(rows, story_label(hit->segment, hit->story, slice_of(LABEL_SOURCE)));
        break;
    case FIELD_URL:
        rows_text(rows, story_reader_frame(writer->reader, hit->segment, hit->story).url);
        break;
    case FIELD_TITLE:
        rows_text(rows, read_text(writer, hit, story_codes(hit->segment, hit->story).title));
        break;
    case FIELD_BODY:
        write_body(writer, hit, rows);
        break;
    case FIELD_SNIPPET:
        rows_text(rows, hit->snippet);
        break;
    case FIELD_HIGHLIGHTS:
        rows_json(rows, list_highlights(writer, hit));
        break;
    case FIELD_TONE:
        rows_number(rows, tone_of(hit->tone, hit->tone != TONE_UNKNOWN));
        break;
    case FIELD_SENTENCE:
        if (hit->tone == TONE_UNKNOWN)
            rows_null(rows);
        else
            rows_text(rows, hit->sentence);
        break;
    case FIELD_SCORE:
        rows_number(rows, hit->score);
        break;
    case FIELD_RECORD:
        rows_json(rows, read_record(writer, hit));
        break;
    case FIELD_OTHER:
        write_other(writer, hit, field);
        break;
    }
}

bool story_rows_write(StoryRows *writer, const SearchHit *hit, GError **error)
{
    writer->record.length = 0;
    writer->root = NULL;
    writer->has_written = true;
    for (size_t i = 0; i < writer->field_count; i++)
        write_field(writer, hit, &writer->fields[i]);
    return segment_is_intact(hit->segment, error) && rows_end_row(writer->rows, error);
}

void story_rows_add_found(StoryRows *writer, const StoryRows *other)
{
    for (size_t i = 0; i < writer->field_count; i++)
        writer->fields[i].found |= other->fields[i].found;
}

void story_rows_note_missing(const StoryRows *writer)
{
    for (size_t i = 0; writer->has_written && i < writer->field_count; i++)
        if (!writer->fields[i].found)
            rows_note(writer->rows, "none of these stories has a field '%s'",
                      writer->fields[i].name);
}
