/* A segment's terms, numbered in byte order of their text, and the stories that hold each.
 * Labels come first (see analyser.h). Slices live as long as the segment. */
#pragma once

#include "index/segment/segment.h"

#define TERM_NONE UINT32_MAX

Slice dictionary_text(const Segment *segment, uint32_t term);

/* The term with this text, or TERM_NONE. */
uint32_t dictionary_find(const Segment *segment, Slice text);

typedef struct {
    uint32_t begin;
    uint32_t end;
} TermRange;

/* The terms that start with `prefix`. */
TermRange dictionary_prefixed(const Segment *segment, Slice prefix);

/* The texts of `terms`, end to end, for a fast search; and the term that holds a byte of it. */
Slice dictionary_texts(const Segment *segment, TermRange terms);
uint32_t dictionary_term_at(const Segment *segment, const char *byte);

/* A term's spellings, commonest first. */
uint32_t dictionary_form_count(const Segment *segment, uint32_t term);
uint32_t dictionary_form(const Segment *segment, uint32_t term, uint32_t index);

/* The stories that hold a term, deleted ones included. */
typedef struct {
    uint32_t count;
    const uint64_t *bitmap; /* for a dense term, else NULL */
    const uint8_t *packed;  /* the rest is private */
    uint32_t stories;
    uint32_t low_bits;
} Postings;

Postings dictionary_postings(const Segment *segment, uint32_t term);

/* Adds them to a bitmap with a bit for each of the segment's stories. */
void postings_add_to(const Postings *postings, uint64_t *bitmap);

/* Writes them in rising order and returns how many. `stories` has room for this many more. */
enum {
    POSTINGS_SURPLUS = 64
};
size_t postings_list(const Postings *postings, uint32_t *stories);

/* Moves those of `stories`, which rise, that are among them to the front, and returns how many.
 * There is at least one posting. `room` is a bitmap to work in. */
size_t postings_keep(const Postings *postings, uint32_t *stories, size_t count, uint64_t *room);
