/* Turns the words of a query into atoms. A function that returns NULL has recorded a mistake in the
 * builder. */
#pragma once

#include "index/query/parse/builder.h"

/* What the prefixes in front of a word, phrase or group require of it. */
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

/* Parses one bare word, or what stood between quotes. `text` points into the query's text. If
 * `slop` is above 0, that many other words may stand between its words. */
QueryNode *phrase_parse(QueryBuilder *builder, Slice text, Modifiers modifiers, unsigned slop);

/* Returns a copy that the query owns, without the backslashes that escape a character. */
Slice phrase_unescape(QueryBuilder *builder, Slice text);

/* Parses a value of the source or tag that `modifiers` names. `text` points into the query's
 * text. */
QueryNode *phrase_parse_label(QueryBuilder *builder, Slice text, Modifiers modifiers);

/* Whether the character is a symbol such as $ or &. Unlike other punctuation, a symbol that a query
 * has beside a word must also be there in the story. */
bool phrase_is_symbol(gunichar character);

/* Appends the symbols that `gap` contains to `out`. */
void phrase_symbols(const char *gap, GString *out);
