/* Lists the stories that match a selection, one at a time. */
#pragma once

#include "index/query/tally.h"

typedef enum {
    SEARCH_NEWEST,
    SEARCH_OLDEST,
    SEARCH_RELEVANCE, /* BM25, with the statistics of the whole snapshot */
} SearchOrder;

typedef struct {
    SearchOrder order;
    uint64_t offset; /* hits to pass over first */
    uint64_t limit;  /* 0 for all */
    bool snippets;
    bool tone;
    bool sentence; /* it needs `tone` */
} SearchOptions;

/* A range of bytes in a snippet. */
typedef struct {
    uint32_t begin;
    uint32_t end;
} Highlight;

/* A hit is valid only during the callback. segment/story.h reads the story's fields. */
typedef struct {
    const Segment *segment;
    uint32_t story;
    int64_t time;
    double score; /* 0 unless by relevance */
    int tone;     /* see tally.h; TONE_UNKNOWN unless asked for */
    /* The sentence that weighed most in the tone, as plain text like the snippet. It is empty
     * unless it was asked for and the tone is known. */
    Slice sentence;
    Slice snippet; /* plain text on one line, without markup; empty unless asked for */
    const Highlight *highlights; /* in order, and not overlapping */
    size_t highlight_count;
} SearchHit;

/* Returns false to end the search early, which is no failure. It must not use the query context. If
 * it reads the story, it should ask segment_is_intact before passing on what it read. */
typedef bool (*SearchVisitor)(const SearchHit *hit, void *data);

/* Visits the hits in the order asked for. In time order, a segment is read only when its stories
 * are next, so a first page costs little. */
bool search_run(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                const SearchOptions *options, SearchVisitor visit, void *data, GError **error);

/* Whether the search may be given a sharded snapshot (index/store/shards.h). Its shards then answer
 * before any hit is visited. */
bool search_suits_shards(const SearchOptions *options);

/* Turns hits into output. The first few hundred are visited with `data`, on the calling thread. Any
 * others are visited with a draft, on any thread, and the drafts are sent in order. */
typedef struct {
    SearchVisitor visit;
    void *data;
    /* Several threads may call it at once, while another sends. NULL visits all hits with `data`.
     */
    void *(*new_draft)(void *data);
    /* Sends and empties a draft, on one thread at a time. Returns false to end the search early. */
    bool (*send_draft)(void *draft, void *data);
    /* Frees a draft, on the calling thread. */
    void (*end_draft)(void *draft, void *data);
} SearchRenderer;

typedef struct {
    uint64_t hits; /* how many were rendered, if the search was not ended early */
    bool has_more; /* whether the limit left any out */
} SearchOutcome;

/* Works as search_run does, but uses all idle cores for a long result. `outcome` may be NULL. */
bool search_render(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                   const SearchOptions *options, const SearchRenderer *renderer,
                   SearchOutcome *outcome, GError **error);

/* Fails with ERROR_USAGE if the selection names a tag that no story has, unless the snapshot is
 * empty. That is nearly always a typing mistake, as in `titel:oil`, so the message lists the known
 * fields. Call it for one-off queries only: a watch may be waiting for a tag to appear. */
bool selection_check_fields(const Selection *selection, const Snapshot *snapshot, GError **error);
