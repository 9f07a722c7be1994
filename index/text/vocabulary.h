/* Interns the forms and terms (form.h) of bulk text, so that Unicode folding runs once for each
 * distinct spelling. Both are numbered from 0 in order of first appearance. One thread uses a
 * vocabulary at a time. */
#pragma once

#include "base/buffer.h"
#include "index/record.h"

#include <glib.h>

typedef struct Vocabulary Vocabulary;

Vocabulary *vocabulary_new(void);
void vocabulary_free(Vocabulary *vocabulary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vocabulary, vocabulary_free)

/* Appends the form (a uint32_t) of each piece of `text`. Bytes from `visible` on are a gap. */
void vocabulary_read(Vocabulary *vocabulary, Slice text, size_t visible, Buffer *forms);

/* These do the work of vocabulary_read in two steps, which is faster for many short texts. Queueing
 * only reserves entries in `forms`. vocabulary_flush then fills in all the queued entries, which
 * must still be at the end of `forms`. */
void vocabulary_queue_text(Vocabulary *vocabulary, Slice text, size_t visible, Buffer *forms);
void vocabulary_queue_label(Vocabulary *vocabulary, Label label, Buffer *forms);
size_t vocabulary_queued_bytes(const Vocabulary *vocabulary);
void vocabulary_flush(Vocabulary *vocabulary, Buffer *forms);

/* Returns the form of a piece whose flags and term are already known, adding it if it is new.
 * `term` is empty for a gap. */
uint32_t vocabulary_adopt(Vocabulary *vocabulary, Slice spelling, uint8_t flags, Slice term);

uint32_t vocabulary_form_count(const Vocabulary *vocabulary);
uint32_t vocabulary_term_count(const Vocabulary *vocabulary);
size_t vocabulary_memory(const Vocabulary *vocabulary);

/* The term of every gap. Its text is empty. */
enum {
    VOCABULARY_NO_TERM = 0
};

/* The arrays and texts that these accessors return are valid until the vocabulary next grows. The
 * arrays are indexed by form. BUFFER_SLACK bytes past the end of a text are readable. */
const uint8_t *vocabulary_flags(const Vocabulary *vocabulary);
const uint32_t *vocabulary_terms(const Vocabulary *vocabulary);
Slice vocabulary_spelling(const Vocabulary *vocabulary, uint32_t form);
Slice vocabulary_term_text(const Vocabulary *vocabulary, uint32_t term);
