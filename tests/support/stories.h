/* Records, segments and snapshots for tests, from a few literal fields:
 *
 *     g_autoptr(Snapshot) snapshot = SNAPSHOT_OF({.title = "Oil rises"},
 *                                                {.time = "2023-10-02T10:00:00Z", .source = "A"});
 */
#pragma once

#include "index/store/snapshot.h"
#include "window/window.h"

/* Every field may be left out. */
typedef struct {
    const char *time; /* ISO 8601; by default STORY_DEFAULT_TIME */
    int64_t after;    /* milliseconds to add to it */
    const char *title;
    const char *body;
    const char *source;
    const char *url;
    const char *industry;
    const char *id; /* makes the identity (source, id), which floats */
    int64_t updated;
    uint16_t flags;  /* RecordFlags */
    uint64_t stream; /* with `line`, as in RecordVersion */
    uint64_t line;
    uint32_t weight;
} Story;

#define STORY_DEFAULT_TIME "2023-10-01T09:00:00Z"

/* An ISO 8601 time in milliseconds since 1970. */
int64_t time_of(const char *text);

/* One block to g_free, which borrows the story's strings. The identity is (time, source, url), with
 * title and body standing in for a missing url. The frame has time, source, url, title and body. */
Record *story_record(const Story *story);

/* An array of SealedSegment; a story's arrival is its index. */
GArray *stories_seal(const Story *stories, size_t count);

/* A part for each month of every `per_segment` stories (0: of all). Identities are not resolved,
 * so equal stories count apart; those with RECORD_WITHDRAWN keep their place, hidden. */
Snapshot *stories_snapshot(const Story *stories, size_t count, size_t per_segment);

/* Applies them as one round. */
void stories_apply(Store *store, const Story *stories, size_t count);

/* Submits them as one live batch, and waits until it is visible. */
WindowTicket stories_submit(Window *window, const Story *stories, size_t count);

/* The titles of the visible stories, sorted and joined by `|`, to g_free. NULL on damage. */
char *snapshot_titles(const Snapshot *snapshot, GError **error);

/* Expands to an array and its length. */
#define STORIES(...) (const Story[]){__VA_ARGS__}, G_N_ELEMENTS(((const Story[]){__VA_ARGS__}))
#define SNAPSHOT_OF(...) stories_snapshot(STORIES(__VA_ARGS__), 0)
