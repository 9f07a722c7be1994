/* The words of some fields end to end, with the links between them and the ends of sentences. */
#pragma once

#include "index/query/aggregate/terms/term_translator.h"

/* It is ready to use when it is zeroed. */
typedef struct {
    Buffer ordinals;  /* a uint32_t for each word */
    Buffer traits;    /* a uint8_t for each word */
    Buffer sentences; /* for each sentence, the uint32_t index of the word after its last */
    Buffer gaps;      /* scratch space */
} WordList;

void word_list_clear(WordList *list);

void word_list_add(WordList *list, FormTerm term, WordLink link);
void word_list_end_sentence(WordList *list);

/* Appends the words and sentences of a field in which every token is a word. */
void word_list_add_field(WordList *list, const FormTerm *pieces, size_t count);
