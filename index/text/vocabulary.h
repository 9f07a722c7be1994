/* Numbers the forms and terms of bulk text, so that Unicode is done once per distinct spelling.
 * Numbers count up from 0 in order of first sight. One thread uses a vocabulary at a time. */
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

/* The same in two steps, which is quicker for many short texts. Queueing only makes room in
 * `forms`; settling fills in all that was queued, which must still be the end of `forms`. */
void vocabulary_queue_text(Vocabulary *vocabulary, Slice text, size_t visible, Buffer *forms);
void vocabulary_queue_label(Vocabulary *vocabulary, Label label, Buffer *forms);
size_t vocabulary_queued_bytes(const Vocabulary *vocabulary);
void vocabulary_settle(Vocabulary *vocabulary, Buffer *forms);

/* The form of a piece that has been analysed before. `term` is empty for a gap. */
uint32_t vocabulary_adopt(Vocabulary *vocabulary, Slice spelling, uint8_t flags, Slice term);

uint32_t vocabulary_form_count(const Vocabulary *vocabulary);
uint32_t vocabulary_term_count(const Vocabulary *vocabulary);
size_t vocabulary_memory(const Vocabulary *vocabulary);

/* The term of every gap. Its text is empty. */
enum {
    VOCABULARY_NO_TERM = 0
};

/* What these return is valid until the vocabulary next grows. The arrays are indexed by form,
 * and BUFFER_SLACK bytes past a text can be read. */
const uint8_t *vocabulary_flags(const Vocabulary *vocabulary);
const uint32_t *vocabulary_terms(const Vocabulary *vocabulary);
Slice vocabulary_spelling(const Vocabulary *vocabulary, uint32_t form);
Slice vocabulary_term_text(const Vocabulary *vocabulary, uint32_t term);
