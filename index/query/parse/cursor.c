#include "index/query/parse/cursor.h"

#include "index/query/limits.h"
#include "index/query/parse/phrase.h"
#include "index/query/parse/quotes.h"
#include "index/query/parse/syntax_hints.h"

enum {
    FULL_WIDTH_OPEN = 0xFF08,
    FULL_WIDTH_CLOSE = 0xFF09,
    BYTE_ORDER_MARK = 0xFEFF,
    QUOTED_BYTES_MAX = 80, /* a longer word is not repeated in a message */
};

static const char OPENING_APOSTROPHES[] = "'‘’‚‛`´＇";
static const char CLOSING_APOSTROPHES[] = "'‘’`´＇";

gunichar parser_peek(const Parser *parser)
{
    return g_utf8_get_char(parser->at);
}

static bool is_among(const char *characters, gunichar character)
{
    return character != 0 && g_utf8_strchr(characters, -1, character) != NULL;
}

static bool is_open(gunichar character)
{
    return character == '(' || character == FULL_WIDTH_OPEN;
}

static bool is_close(gunichar character)
{
    return character == ')' || character == FULL_WIDTH_CLOSE;
}

static bool is_space(gunichar character)
{
    return g_unichar_isspace(character) || character == BYTE_ORDER_MARK;
}

static bool is_blank(gunichar character)
{
    return character == 0 || is_space(character) || is_close(character);
}

bool parser_at_open(const Parser *parser)
{
    return is_open(parser_peek(parser));
}

bool parser_at_close(const Parser *parser)
{
    return is_close(parser_peek(parser));
}

bool parser_at_blank(const Parser *parser)
{
    return is_blank(parser_peek(parser));
}

void parser_skip_spaces(Parser *parser)
{
    while (is_space(parser_peek(parser)))
        parser->at = g_utf8_next_char(parser->at);
}

static bool ends_word(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return is_blank(character) || is_open(character) || quote_is_mark(character);
}

Slice parser_peek_word(const Parser *parser)
{
    const char *end = parser->at;
    while (!ends_word(end))
        end = g_utf8_next_char(end);
    return (Slice){parser->at, (size_t)(end - parser->at)};
}

Slice parser_peek_field(const Parser *parser)
{
    const char *start = parser->at;
    if (!g_unichar_isalpha(parser_peek(parser)) && *start != '_')
        return (Slice){start, 0};
    const char *colon = start;
    while (g_unichar_isalnum(g_utf8_get_char(colon)) || (*colon && strchr("_-.", *colon)))
        colon = g_utf8_next_char(colon);
    bool is_field = *colon == ':' && !g_str_has_prefix(colon, "://");
    return (Slice){start, is_field ? (size_t)(colon - start) : 0};
}

bool parser_at_text(Parser *parser, const char *text)
{
    parser_skip_spaces(parser);
    return g_ascii_strncasecmp(parser->at, text, strlen(text)) == 0;
}

bool parser_at_operator(Parser *parser, const char *name)
{
    return parser_at_text(parser, name) && ends_word(parser->at + strlen(name));
}

bool parser_at_except(Parser *parser)
{
    return parser_at_operator(parser, EXCEPT_OPERATOR) &&
           g_str_has_prefix(parser->at, EXCEPT_OPERATOR);
}

bool parser_take_operator(Parser *parser, const char *name)
{
    bool found = parser_at_operator(parser, name);
    parser->at += found ? strlen(name) : 0;
    return found;
}

bool parser_take_distance(Parser *parser, const char *start, const char *example, unsigned *slop)
{
    Slice digits = parser_peek_word(parser);
    parser->at += digits.length;
    if (!phrase_read_number(digits, slop))
        query_builder_fail(parser->builder, start, "a whole number of words must follow, as in %s",
                           example);
    else if (*slop > LIMIT_NEAR_DISTANCE)
        query_builder_fail(parser->builder, start,
                           "the distance can be at most %d; beyond that, use AND",
                           LIMIT_NEAR_DISTANCE);
    return !parser->builder->mistake;
}

bool parser_descend(Parser *parser)
{
    if (++parser->depth > LIMIT_QUERY_DEPTH)
        query_builder_fail(parser->builder, parser->at,
                           "the query nests more than %d deep; leave out some brackets",
                           LIMIT_QUERY_DEPTH);
    return !parser->builder->mistake;
}

bool parser_check_apostrophes(Parser *parser, Slice word)
{
    if (is_among(OPENING_APOSTROPHES, g_utf8_get_char(word.data)))
        parser->apostrophe = word.data;
    const char *last = g_utf8_prev_char(word.data + word.length);
    while (last > word.data && strchr(",.*~" G_CSET_DIGITS, *last))
        last = g_utf8_prev_char(last);
    if (!is_among(CLOSING_APOSTROPHES, g_utf8_get_char(last)) ||
        (last == word.data && g_ascii_isdigit(*g_utf8_next_char(last))))
        return true;
    const char *open = g_steal_pointer(&parser->apostrophe);
    if (open && open != word.data)
        query_builder_fail(parser->builder, open,
                           "a phrase takes double quotes, as in \"rate cut\"");
    return !parser->builder->mistake;
}

bool parser_check_syntax(Parser *parser, Slice word, unsigned places)
{
    const char *advice = syntax_hint(word, places);
    if (advice && word.length <= QUOTED_BYTES_MAX && places != PLACE_FIELD)
        query_builder_fail(parser->builder, word.data,
                           "%s; to search for the text itself, quote it: \"%.*s\"", advice,
                           (int)word.length, word.data);
    else if (advice)
        query_builder_fail(parser->builder, word.data, "%s", advice);
    return !advice;
}

bool parser_at_operand(const Parser *parser)
{
    Parser ahead = *parser;
    parser_skip_spaces(&ahead);
    return !parser_at_blank(&ahead) && !parser_at_operator(&ahead, "and") &&
           !parser_at_operator(&ahead, "or") && !parser_at_text(&ahead, NEAR_PREFIX) &&
           !parser_at_except(&ahead);
}
