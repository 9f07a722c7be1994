/* Works out the tone, the sentence and the snippet of hits, and passes them to a visitor. */
#pragma once

#include "index/query/search/relevance.h"
#include "index/query/search/snippet.h"

/* One thread uses it at a time. The members after `options` are zero at first. */
typedef struct {
    QueryContext *context;
    const Snapshot *snapshot;
    const Query *query;
    const SearchOptions *options;
    Snippet snippet;
    Arena arena;
    SegmentSelection **parts; /* those for hit_reader_part, each made on first use */
} HitReader;

void hit_reader_clear(HitReader *reader);

/* Returns a selection of the part that has only a matcher, which is all that a known hit needs. */
SegmentSelection *hit_reader_part(HitReader *reader, uint32_t part);

/* Returns false if the evaluation has failed, or the visitor wants no more. */
bool hit_reader_deliver(HitReader *reader, SegmentSelection *selected, RankedHit found,
                        SearchVisitor visit, void *data);
