#include "api/commands/hit_writer.h"

#include "api/commands/story_card.h"
#include "sink/render/paint.h"

/* A draft of a SearchRenderer is a HitWriter too, whose rows are a draft. */
struct HitWriter {
    Rows *rows;
    HitLayout layout;
    const char *fields;
    GTimeZone *zone;
    StoryRows *story_rows; /* for LAYOUT_FIELDS */
    StoryReader *reader;   /* for the other layouts */
    Buffer text;
    bool follows_hits;
    GError *error;
};

HitWriter *hit_writer_new(Rows *rows, HitLayout layout, const char *fields, GTimeZone *zone,
                          GError **error)
{
    g_autoptr(HitWriter) writer = g_new(HitWriter, 1);
    *writer = (HitWriter){rows, layout, fields, .zone = zone};
    if (layout != LAYOUT_FIELDS)
        writer->reader = story_reader_new();
    else if (!(writer->story_rows = story_rows_new(rows, fields, zone, error)))
        return NULL;
    return g_steal_pointer(&writer);
}

void hit_writer_free(HitWriter *writer)
{
    g_clear_pointer(&writer->story_rows, story_rows_free);
    g_clear_pointer(&writer->reader, story_reader_free);
    buffer_clear(&writer->text);
    g_clear_error(&writer->error);
    g_free(writer);
}

static bool write_hit(const SearchHit *hit, void *data)
{
    HitWriter *writer = data;
    Buffer *text = &writer->text;
    text->length = 0;
    if (writer->layout == LAYOUT_FIELDS)
        return story_rows_write(writer->story_rows, hit, &writer->error);
    if (writer->layout == LAYOUT_RECORDS) {
        story_reader_json(writer->reader, hit->segment, hit->story, text);
        return segment_is_intact(hit->segment, NULL) &&
               rows_object(writer->rows, text_of(text), &writer->error);
    }
    text_append(text, writer->follows_hits ? "\n" : "");
    writer->follows_hits = true;
    story_card_append(writer->reader, hit, writer->zone, rows_style(writer->rows).colour, text);
    return segment_is_intact(hit->segment, NULL) &&
           rows_write(writer->rows, text_of(text), &writer->error);
}

static void *new_draft(void *data)
{
    const HitWriter *writer = data;
    HitWriter *draft = hit_writer_new(rows_new_draft(rows_style(writer->rows)), writer->layout,
                                      writer->fields, writer->zone, NULL);
    draft->follows_hits = true;
    return draft;
}

static bool send_draft(void *draft, void *data)
{
    HitWriter *writer = data;
    return rows_send_draft(writer->rows, ((HitWriter *)draft)->rows, &writer->error);
}

/* A draft fails only by damage, which the search reports. */
static void end_draft(void *own, void *data)
{
    HitWriter *draft = own;
    if (draft->story_rows)
        story_rows_add_found(((HitWriter *)data)->story_rows, draft->story_rows);
    rows_free(draft->rows);
    hit_writer_free(draft);
}

bool hit_writer_run(HitWriter *writer, const QueryRequest *request, SearchOptions options,
                    SearchOutcome *outcome, GError **error)
{
    if (writer->story_rows)
        story_rows_prepare(writer->story_rows, &options);
    if (writer->layout == LAYOUT_CARDS)
        options.snippets = options.tone = options.sentence = true;
    /* The widths of a table's columns depend on the rows before. */
    bool is_table = writer->story_rows && rows_style(writer->rows).format == FORMAT_TABLE;
    const SearchRenderer renderer = {write_hit, writer, is_table ? NULL : new_draft, send_draft,
                                     end_draft};
    Selection selection = query_request_selection(request, 0);
    bool searched = search_render(request->query_context, request->snapshot, &selection, &options,
                                  &renderer, outcome, error);
    return visit_succeeded(searched, g_steal_pointer(&writer->error), error);
}

void hit_writer_note_missing(const HitWriter *writer)
{
    if (writer->story_rows)
        story_rows_note_missing(writer->story_rows);
}
