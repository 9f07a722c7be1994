/* Writes the hits of a search, for `search` and `export`. */
#pragma once

#include "api/commands/query_request.h"
#include "api/commands/story_rows.h"

typedef enum {
    LAYOUT_FIELDS,  /* a row of some fields */
    LAYOUT_RECORDS, /* the record as it came in; only for the JSON formats */
    LAYOUT_CARDS,   /* a paragraph for people to read */
} HitLayout;

typedef struct HitWriter HitWriter;

/* `fields` is for LAYOUT_FIELDS, and as story_rows_new takes it. All arguments are borrowed. */
HitWriter *hit_writer_new(Rows *rows, HitLayout layout, const char *fields, GTimeZone *zone,
                          GError **error);
void hit_writer_free(HitWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HitWriter, hit_writer_free)

/* Writes the hits of the request's first query, with whatever the layout needs of them. */
bool hit_writer_run(HitWriter *writer, const QueryRequest *request, SearchOptions options,
                    SearchOutcome *outcome, GError **error);

/* Does story_rows_note_missing, if there are fields. */
void hit_writer_note_missing(const HitWriter *writer);
