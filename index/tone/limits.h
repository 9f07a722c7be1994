/* Limits of `--lexicon` files. docs/tone.md states them. */
#pragma once

/* The largest public sentiment lexicons take 5 MB. */
#define LIMIT_LEXICON_BYTES (64 << 20)

/* The most words, characters and punctuation marks in one entry. Phrase matching may read this far
 * ahead of every piece. */
#define LIMIT_LEXICON_PIECES 24
