/* Tells original sentences from word-for-word copies within one period. The original is the one in
 * the snapshot's lowest-numbered part that has the sentence, and there in the oldest story.
 *
 * A lone partial result reads the parts in order, so it only has to remember what it has seen.
 * Partial results that share the parts out cannot know what the others hold. For them, a first
 * round finds the lowest-numbered part that has each sentence.
 *
 * Both remember at most LIMIT_COUNTED_TERMS sentences. Past that, some copies count as originals,
 * and which ones depends on how the parts were shared out. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/aggregate/terms/term_reader.h"

/* Runs the first round, which fills a zeroed table for copy_detector_init. The table stays empty if
 * the context has no executor, and so needs none. */
void copies_find_first_parts(QueryContext *context, const Snapshot *snapshot,
                             const Selection *period, CountTable *first_parts);

typedef struct {
    const CountTable *first_parts;
    const TermOrdinals *terms;
    uint32_t part;         /* the one that is being read */
    QueryContext *context; /* with which it is read */
    CountTable seen;       /* hashes of the sentences that were original */
    Buffer numbers;        /* room for a uint32_t for each word of a sentence */
} CopyDetector;

/* `terms` is the table that gives the sentences their ordinals. Both tables are borrowed. */
void copy_detector_init(CopyDetector *detector, const CountTable *first_parts,
                        const TermOrdinals *terms);
void copy_detector_clear(CopyDetector *detector);

void copy_detector_start_part(CopyDetector *detector, const SegmentSelection *selected);

/* To be called once for each sentence of a part, in order. */
bool copy_detector_is_original(CopyDetector *detector, TermSequence sentence);
