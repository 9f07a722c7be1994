/* Limits of tone and of `--lexicon` files. docs/tone.md states them. */
#pragma once

/* The largest public sentiment lexicons take 5 MB. */
#define LIMIT_LEXICON_BYTES (64 << 20)

/* The most words, characters and punctuation marks in one entry. Phrase matching may read this far
 * ahead of every piece. */
#define LIMIT_LEXICON_PIECES 24

/* The most pieces of a sentence that one score is read from. Of a longer sentence that is its
 * start, or the part around the first target. */
#define LIMIT_TONE_PIECES 192
