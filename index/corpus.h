/* What a data directory holds: stories or n-grams. That is fixed for the directory's life. */
#pragma once

/* Manifests store these numbers. */
typedef enum {
    CORPUS_UNDECIDED = 0, /* Nothing has been written yet. It is read as stories. */
    CORPUS_STORIES = 1,
    /* Each row of counts is stored as a story whose title is the n-gram. Hits are occurrences, and
     * the total is the number of words spoken. */
    CORPUS_NGRAMS = 2,
} Corpus;
