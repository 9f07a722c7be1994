/* A few hashes of a story's URL and text, enough to tell an edited story from an unrelated one.
 * A tombstone keeps its sketch in place of the text. docs/format.md has the bytes. */
#pragma once

#include "index/record.h"

enum {
    SKETCH_SAMPLE_SIZE = 32
};

/* The smallest distinct hashes of a text's features, in rising order. Unused places are 0. */
typedef struct {
    uint32_t hashes[SKETCH_SAMPLE_SIZE];
} SketchSample;

/* Each hash is 0 if the story lacks that part. */
typedef struct {
    uint64_t url;  /* of its url_page */
    uint64_t host; /* only of a story that has no source */
    uint64_t title;
    uint64_t body;
    SketchSample title_words;
    SketchSample body_pairs; /* of consecutive words */
} Sketch;

/* Hashes the record's URL, source, title and body, and leaves the samples empty. */
Sketch sketch_of(const Record *record);

/* Fills in the samples, which takes far longer. */
void sketch_add_samples(Sketch *sketch, const Record *record);

typedef struct {
    unsigned shared;  /* features that both texts have */
    unsigned smaller; /* features of the text that has fewer */
} SketchOverlap;

/* The counts are exact for short texts, and are those of a random sample for long ones. */
SketchOverlap sketch_overlap(const SketchSample *a, const SketchSample *b);

/* Whether each of two titles names a day or month that the other does not, as the editions of a
 * daily column do. English and Chinese names are known. */
bool sketch_name_different_days(const SketchSample *a, const SketchSample *b);
