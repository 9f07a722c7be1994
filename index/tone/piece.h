/* All that scoring needs to know about one piece of text (form.h). It depends on the spelling
 * alone, so a scorer works it out once and caches it. */
#pragma once

#include "index/tone/model.h"

/* The order matters: words come first, and those with Latin letters before the others. */
typedef enum {
    SHAPE_LOWER,
    SHAPE_CAPITAL, /* Acme, eBay */
    SHAPE_UPPER,   /* ACME */
    SHAPE_INITIAL, /* a single capital */
    SHAPE_HAN,
    SHAPE_OTHER, /* an emoji, or a word in another script */
    SHAPE_FIGURE,
    SHAPE_GAP,
} PieceShape;

typedef enum {
    GAP_SPACED = 1 << 0,
    GAP_APOSTROPHE = 1 << 1, /* it is an apostrophe and nothing else */
    GAP_PERIOD = 1 << 2,     /* it starts with one */
    GAP_SEPARATOR = 1 << 3,  /* a dash or bar between spaces */
    GAP_PERCENT = 1 << 4,
    GAP_CURRENCY = 1 << 5,
    GAP_HYPHEN = 1 << 6, /* it ends in a hyphen that may be a minus sign */
    GAP_MINUS = 1 << 7,
    GAP_PLUS = 1 << 8,
} GapTraits;

typedef enum {
    FIGURE_YEAR = 1 << 0,  /* spelled as a year is */
    FIGURE_LABEL = 1 << 1, /* 3rd, 5G */
    FIGURE_MONEY = 1 << 2,
    FIGURE_PERCENT = 1 << 3,
} FigureTraits;

typedef enum {
    WORD_INFLECTED = 1 << 0, /* its ending is that of a plural or of a verb */
} WordTraits;

enum {
    FIGURE_UNIT = 1000 /* a figure's value is in thousandths */
};

typedef struct {
    uint64_t hash; /* of its term */
    union {
        TermEntry entry; /* a word's, or a gap's with the row of its punctuation mark */
        int64_t value;   /* a figure's */
    };
    uint16_t traits;  /* GapTraits, FigureTraits or WordTraits */
    uint8_t exponent; /* of a figure's scale: 6 for 2.1mn */
    uint8_t shape;    /* PieceShape */
    uint8_t flags;    /* FormFlags */
    int8_t evidence;  /* see language.h */
    bool in_lexicon;  /* it is an entry of the user's lexicons, or begins one */
} Piece;

typedef struct {
    const Piece *items;
    size_t count;
} Pieces;

/* `flags` are the FormFlags of the spelling. `scratch` is overwritten. */
Piece piece_describe(const ToneModel *model, Slice spelling, uint8_t flags, GString *scratch);

/* Piece.hash alone, which needs no model. */
uint64_t piece_hash(Slice spelling, uint8_t flags, GString *scratch);

static inline bool shape_is_word(PieceShape shape)
{
    return shape < SHAPE_FIGURE;
}

static inline bool shape_is_latin(PieceShape shape)
{
    return shape < SHAPE_HAN;
}

static inline bool piece_is_gap_with(const Piece *piece, GapTraits traits)
{
    return piece->shape == SHAPE_GAP && (piece->traits & traits);
}
