/* The parser's position in a query's text, and what can be read there without knowing the grammar.
 * A function that takes or checks something returns false once a mistake has been recorded. */
#pragma once

#include "index/query/parse/builder.h"

#define NEAR_PREFIX "near/"
#define EXCEPT_OPERATOR "EXCEPT"
#define FILTER_FUNCTION "filter"
#define AT_LEAST_FUNCTION "atleast"

typedef struct {
    QueryBuilder *builder;
    const char *at;
    unsigned depth;
    unsigned places;        /* the WordPlace flags that all of the query's words share */
    const char *apostrophe; /* one that began an earlier word and is not yet closed; or NULL */
    const char *unjoined;   /* the latest operand that followed another with no operator between */
} Parser;

gunichar parser_peek(const Parser *parser);

/* The text up to the next space, bracket or quote. */
Slice parser_peek_word(const Parser *parser);

/* The name of the `name:` prefix that comes next, or an empty slice. Times such as 10:30 and
 * addresses such as https://a.b are not prefixes. */
Slice parser_peek_field(const Parser *parser);

bool parser_at_open(const Parser *parser);
bool parser_at_close(const Parser *parser);

/* Whether a space, a closing bracket or the end comes next, none of which can start an operand. */
bool parser_at_blank(const Parser *parser);

/* Whether an operand comes after any spaces, and not an operator or the end of a group. */
bool parser_at_operand(const Parser *parser);

void parser_skip_spaces(Parser *parser);

/* Each skips spaces, and then looks for the text in any case. An operator must be a whole word, and
 * parser_take_operator moves past it if it is there. */
bool parser_at_text(Parser *parser, const char *text);
bool parser_at_operator(Parser *parser, const char *name);
bool parser_take_operator(Parser *parser, const char *name);

/* Works as parser_at_operator does, but only in capitals, so that `except` stays a word. */
bool parser_at_except(Parser *parser);

/* Reads the number that ends NEAR/n or ~n. A mistake is placed at `start`. */
bool parser_take_distance(Parser *parser, const char *start, const char *example, unsigned *slop);

/* Goes one level deeper, within LIMIT_QUERY_DEPTH. */
bool parser_descend(Parser *parser);

/* A single apostrophe may belong to its word, as in '90s. A pair around several words was meant to
 * quote a phrase, and is refused with advice. */
bool parser_check_apostrophes(Parser *parser, Slice word);

/* Refuses a word that is the syntax of another engine. `places` is a sum of WordPlace. */
bool parser_check_syntax(Parser *parser, Slice word, unsigned places);
