/* Reads the files that `--lexicon` names. docs/tone.md gives the format. */
#pragma once

#include "index/tone/limits.h"
#include "index/tone/tone.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t pieces[LIMIT_LEXICON_PIECES]; /* the piece_hash of each */
    size_t piece_count;                    /* at least 1 */
    double score;                          /* -1 to 1 */
    bool negates;
} LexiconEntry;

/* A new array of LexiconEntry in the file's order. An error names the file and the line. */
GArray *lexicon_read(ToneLexicon lexicon, GError **error);
