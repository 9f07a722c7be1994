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

/* The texts of `terms` lie end to end, so one substring search covers them all. dictionary_term_at
 * gives the term in which a byte of that text lies. */
Slice dictionary_texts(const Segment *segment, TermRange terms);
uint32_t dictionary_term_at(const Segment *segment, const char *byte);

/* A term's spellings, commonest first. */
uint32_t dictionary_form_count(const Segment *segment, uint32_t term);
uint32_t dictionary_form(const Segment *segment, uint32_t term, uint32_t index);

/* The stories that hold a term, deleted ones included. */
typedef struct {
    uint32_t count;
    uint32_t quarter_bits;  /* 0 unless they have quarters (quarters.h) */
    const uint64_t *bitmap; /* for a dense term, else NULL */
    const uint8_t *packed;  /* `packed`, `stories` and `low_bits` are private to the reader */
    uint32_t stories;
    uint32_t low_bits;
} Postings;

Postings dictionary_postings(const Segment *segment, uint32_t term);

/* The stories in which the second term's token is the next after the first's, in one field and with
 * no seam between them. Only some common pairs have postings (collocation_writer.h). For any other
 * the count is 0, which says nothing about the text. */
Postings dictionary_collocation(const Segment *segment, uint32_t first, uint32_t second);

/* Sets their bits in a bitmap that has a bit for each of the segment's stories. */
void postings_add_to(const Postings *postings, uint64_t *bitmap);

/* Writes the stories in rising order and returns how many. `stories` must have room for
 * POSTINGS_SURPLUS more than that. */
enum {
    POSTINGS_SURPLUS = 64
};
size_t postings_list(const Postings *postings, uint32_t *stories);

/* Intersects `stories`, which are in rising order, with the postings, in place, and returns how
 * many are left. The postings must not be empty. `room` is a scratch bitmap. */
size_t postings_keep(const Postings *postings, uint32_t *stories, size_t count, uint64_t *room);

/* Leaves in quarters[i] only those quarters of stories[i] that hold the term. The stories are in
 * rising order, and the postings have quarters. `room` is scratch space, aligned as a bitmap is, of
 * a byte for each bit of a bitmap of the stories. */
void postings_keep_quarters(const Postings *postings, const uint32_t *stories, size_t count,
                            uint8_t *quarters, uint8_t *room);
