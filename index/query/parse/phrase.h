/* Turns the words of a query into atoms. What returns NULL has refused the draft. */
#pragma once

#include "index/query/parse/builder.h"

/* What the prefixes in front of a word, phrase or group ask of it. */
typedef struct {
    TextFields fields;
    bool exact;
    bool stem;
    bool whole;  /* `word:` */
    Slice label; /* the source's or tag's name, if the words are its values */
} Modifiers;

/* Takes one of `=`, `stem:` and `word:` off the front of `*text`, if it is there. */
bool modifiers_take_prefix(Modifiers *modifiers, const char **text);

/* Reads the digits that make up all of `text`. A number too large to hold gives UINT_MAX. */
bool phrase_read_number(Slice text, unsigned *number);

/* `text` lies in the query: one bare word, or what stood between quotes. With `slack` above 0
 * that many other words may come between its words. */
QueryNode *phrase_parse(QueryBuilder *builder, Slice text, Modifiers modifiers, unsigned slop);

/* A source's or tag's value, likewise. */
QueryNode *phrase_parse_label(QueryBuilder *builder, Slice text, Modifiers modifiers);

/* Whether a character must be in the story when a query has it beside a word. */
bool phrase_is_symbol(gunichar character);

/* Appends those characters of `gap`. */
void phrase_symbols(const char *gap, GString *out);
