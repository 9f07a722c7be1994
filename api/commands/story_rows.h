/* Writes stories as rows, for `search` and `export`. A record's JSON passes through as bytes. */
#pragma once

#include "index/query/search.h"
#include "index/segment/story.h"
#include "sink/render/rows.h"

/* The fields that every story has, ending with {0}. */
extern const RowColumn story_columns[];

typedef struct StoryRows StoryRows;

/* Adds a column for each of the comma-separated `fields`. One that is not in story_columns is a
 * path into the record, such as a.b.c, or else a tag. `rows` and `zone` are borrowed. */
StoryRows *story_rows_new(Rows *rows, const char *fields, GTimeZone *zone, GError **error);
void story_rows_free(StoryRows *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoryRows, story_rows_free)

/* Sets the options that make the search compute what the fields need. */
void story_rows_prepare(const StoryRows *writer, SearchOptions *options);

bool story_rows_write(StoryRows *writer, const SearchHit *hit, GError **error);

/* Takes over which fields a writer of the same fields has found. */
void story_rows_add_found(StoryRows *writer, const StoryRows *other);

/* Adds a note for each field that none of the stories written had, since its name is probably
 * mistyped. */
void story_rows_note_missing(const StoryRows *writer);
