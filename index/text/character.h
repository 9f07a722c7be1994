/* The part that each Unicode character plays in cutting text into pieces. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CHARACTER_UNSEEN,
    CHARACTER_GAP,
    CHARACTER_SEPARATOR, /* a point or comma: part of a gap, unless it is within a number */
    CHARACTER_LETTER,    /* a run of these and of digits makes a word */
    CHARACTER_DIGIT,     /* of any script */
    CHARACTER_UNSPACED,  /* from a script without spaces; each is a token */
    CHARACTER_EMOJI,     /* each is a token */
    CHARACTER_FLAG,      /* a regional indicator; a pair makes one emoji */
    CHARACTER_JOINED,    /* marks and invisible characters: part of whatever precedes them */
} CharacterClass;

enum {
    CHARACTER_COUNT = 0x110000
};

/* Classifies a character with ICU, and caches the result in character_classes. */
CharacterClass character_classify(gunichar character);
extern _Atomic uint8_t character_classes[CHARACTER_COUNT];

static inline CharacterClass character_class(gunichar character)
{
    CharacterClass known =
        atomic_load_explicit(&character_classes[character], memory_order_relaxed);
    return G_LIKELY(known != CHARACTER_UNSEEN) ? known : character_classify(character);
}

static inline bool character_makes_words(CharacterClass class)
{
    return class == CHARACTER_LETTER || class == CHARACTER_DIGIT;
}
