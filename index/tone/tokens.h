/* Turns a sentence's pieces into the tokens that the network reads:
 *
 *     pieces   Acme Corp ’ s profit fell to ␣$ 2.1 mn from ␣$ 5.4 mn .
 *     tokens   NAME s profit fell to MONEY mn from MONEY+above mn
 *
 * The network never sees capitals, names or digits, so none of them can sway it. */
#pragma once

#include "index/tone/limits.h"
#include "index/tone/piece.h"

typedef struct {
    uint16_t row;       /* ToneRow, or a word's */
    uint16_t extra_row; /* its embedding is added to that of `row` */
    uint8_t begin;      /* it stands for the pieces [begin, end) */
    uint8_t end;
    uint8_t kind;  /* TermKind */
    uint8_t shape; /* the PieceShape of its first piece */
    bool has_tone;
    int16_t lexicon_z;
} ToneToken;

typedef struct {
    ToneToken items[LIMIT_TONE_PIECES];
    size_t count;
    bool has_lexicon_entry;
    int lexicon_z; /* the sum of the lexicons' entries, each reversed if it is negated */
} ToneTokens;

/* Makes a token of each piece, or of the longest phrase that starts there. A lexicon's entry is
 * hidden from the network, so that the user's score replaces the built-in one. There are at most
 * LIMIT_TONE_PIECES pieces. */
void tokens_join_phrases(const ToneModel *model, Language language, Pieces pieces,
                         ToneTokens *tokens);

/* All the steps from pieces to the network's input. */
void tokens_read(const ToneModel *model, Language language, Pieces pieces, ToneTokens *tokens);
