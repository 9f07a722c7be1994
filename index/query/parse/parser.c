#include "index/query/parse/parser.h"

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
static const char NEAR_PREFIX[] = "near/";

typedef struct {
    QueryBuilder *builder;
    const char *at;
    unsigned depth;
    unsigned places;        /* that all its words share */
    const char *apostrophe; /* one that began an earlier word and is not yet closed; or NULL */
    const char *unjoined;   /* the latest operand that followed another with no operator between */
} Parser;

static QueryNode *parse_any(Parser *parser, Modifiers modifiers);

static gunichar peek(const Parser *parser)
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

/* Whether the character is one that no operand can start with. */
static bool is_blank(gunichar character)
{
    return character == 0 || is_space(character) || is_close(character);
}

static void skip_spaces(Parser *parser)
{
    while (is_space(peek(parser)))
        parser->at = g_utf8_next_char(parser->at);
}

static bool ends_word(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return is_blank(character) || is_open(character) || quote_is_mark(character);
}

static Slice peek_word(const Parser *parser)
{
    const char *end = parser->at;
    while (!ends_word(end))
        end = g_utf8_next_char(end);
    return (Slice){parser->at, (size_t)(end - parser->at)};
}

static bool at_text(Parser *parser, const char *text)
{
    skip_spaces(parser);
    return g_ascii_strncasecmp(parser->at, text, strlen(text)) == 0;
}

static bool at_operator(Parser *parser, const char *name)
{
    return at_text(parser, name) && ends_word(parser->at + strlen(name));
}

static bool take_operator(Parser *parser, const char *name)
{
    bool found = at_operator(parser, name);
    parser->at += found ? strlen(name) : 0;
    return found;
}

/* Reads the number that ends NEAR/n or ~n. */
static bool take_distance(Parser *parser, const char *start, const char *example, unsigned *slop)
{
    Slice digits = peek_word(parser);
    parser->at += digits.length;
    if (!phrase_read_number(digits, slop))
        query_builder_fail(parser->builder, start, "a whole number of words must follow, as in %s",
                           example);
    else if (*slop > LIMIT_NEAR_DISTANCE)
        query_builder_fail(parser->builder, start,
                           "the distance can be at most %d; beyond that, use AND",
                           LIMIT_NEAR_DISTANCE);
    return !parser->builder->error;
}

static bool descend(Parser *parser)
{
    if (++parser->depth > LIMIT_QUERY_DEPTH)
        query_builder_fail(parser->builder, parser->at,
                           "the query nests more than %d deep; leave out some brackets",
                           LIMIT_QUERY_DEPTH);
    return !parser->builder->error;
}

static QueryNode *parse_group(Parser *parser, Modifiers modifiers)
{
    const char *open = parser->at;
    if (!descend(parser))
        return NULL;
    parser->at = g_utf8_next_char(open);
    QueryNode *node = parse_any(parser, modifiers);
    if (!node)
        return NULL;
    if (!is_close(peek(parser)))
        return query_builder_fail(parser->builder, open, "this ( is never closed; add a )");
    parser->at = g_utf8_next_char(parser->at);
    parser->depth--;
    return node;
}

static QueryNode *parse_tone(Parser *parser, Slice value)
{
    static const char *const NAMES[] = {"negative", "neutral", "positive"};
    for (int sign = -1; sign <= 1; sign++) {
        const char *name = NAMES[sign + 1];
        if ((value.length == strlen("neg") || value.length == strlen(name)) &&
            g_ascii_strncasecmp(value.data, name, value.length) == 0) {
            QueryNode *node = query_builder_node(parser->builder, NODE_TONE, value.data);
            node->tone_sign = sign;
            return node;
        }
    }
    return query_builder_fail(parser->builder, value.data, "write tone:neg, tone:neu or tone:pos");
}

static QueryNode *parse_value(Parser *parser, Slice value, Modifiers modifiers)
{
    if (slice_equal(modifiers.label, slice_of("tone")))
        return parse_tone(parser, value);
    return phrase_parse_label(parser->builder, value, modifiers);
}

static QueryNode *parse_quoted(Parser *parser, Modifiers modifiers)
{
    const char *open = parser->at;
    const char *begin = g_utf8_next_char(open);
    const char *end = quote_find_close(open);
    if (!end)
        return query_builder_fail(parser->builder, open,
                                  "this quote is never closed; put one on each side of the phrase");
    parser->at = g_utf8_next_char(end);

    Slice text = {begin, (size_t)(end - begin)};
    if (*parser->at == '*')
        return query_builder_fail(parser->builder, parser->at,
                                  "put the * inside the quotes, as in \"interest rat*\"");
    if (modifiers.label.length > 0)
        return parse_value(parser, text, modifiers);
    unsigned slop = 0;
    if (*parser->at == '~' && !take_distance(parser, parser->at++, "\"fed cuts\"~3", &slop))
        return NULL;
    return phrase_parse(parser->builder, text, modifiers, slop);
}

/* A single apostrophe may belong to its word, as in '90s. A pair around several words was meant to
 * quote a phrase, and is refused with advice. */
static bool check_apostrophes(Parser *parser, Slice word)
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
    return !parser->builder->error;
}

/* Refuses a word that is the syntax of another engine. */
static bool check_syntax(Parser *parser, Slice word, unsigned places)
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

/* Whether an operand comes next, and not an operator or the end of a group. */
static bool at_operand(Parser parser)
{
    skip_spaces(&parser);
    return !is_blank(peek(&parser)) && !at_operator(&parser, "and") &&
           !at_operator(&parser, "or") && !at_text(&parser, NEAR_PREFIX);
}

static QueryNode *parse_word(Parser *parser, Modifiers modifiers)
{
    Slice word = peek_word(parser);
    parser->at += word.length;
    unsigned places = modifiers.label.length > 0 ? PLACE_VALUE : PLACE_WORD | parser->places;
    if (word.data == parser->unjoined && at_operand(*parser))
        places |= PLACE_BETWEEN;
    if (!check_apostrophes(parser, word) || !check_syntax(parser, word, places))
        return NULL;
    if (modifiers.label.length > 0)
        return parse_value(parser, word, modifiers);
    if (modifiers.fields == FIELD_BOTH && slice_equal(word, slice_of("*")))
        return query_builder_node(parser->builder, NODE_EVERYTHING, word.data);
    return phrase_parse(parser->builder, word, modifiers, 0);
}

/* Consumes a `name:` prefix. Times such as 10:30 and addresses such as https://a.b are not
 * prefixes. */
static bool take_field(Parser *parser, Modifiers *modifiers)
{
    const char *start = parser->at;
    if (!g_unichar_isalpha(peek(parser)) && *start != '_')
        return false;
    const char *colon = start;
    while (g_unichar_isalnum(g_utf8_get_char(colon)) || (*colon && strchr("_-.", *colon)))
        colon = g_utf8_next_char(colon);
    if (*colon != ':' || g_str_has_prefix(colon, "://"))
        return false;
    parser->at = colon + 1;
    check_syntax(parser, (Slice){start, (size_t)(colon - start)}, PLACE_FIELD);

    g_autofree char *name = g_utf8_strdown(start, colon - start);
    if (g_str_equal(name, "title"))
        modifiers->fields &= FIELD_TITLE;
    else if (g_str_equal(name, "body"))
        modifiers->fields &= FIELD_BODY;
    else
        modifiers->label = arena_text(&parser->builder->query->arena, slice_of(name));
    if (!modifiers->fields)
        query_builder_fail(parser->builder, start, "no word is in both title: and body:; keep one");
    return true;
}

static QueryNode *refuse_missing_operand(Parser *parser)
{
    if (is_close(peek(parser)) && parser->depth == 0)
        return query_builder_fail(parser->builder, parser->at,
                                  "this ) closes nothing; remove it or add a (");
    if (is_blank(peek(parser)))
        return query_builder_fail(parser->builder, parser->at,
                                  "a word or phrase is missing here; * stands for every story");
    Slice word = peek_word(parser);
    return query_builder_fail(parser->builder, parser->at,
                              "a word or phrase must come before this operator; "
                              "to search for the word, quote it: \"%.*s\"",
                              (int)MIN(word.length, strlen("near")), word.data);
}

static QueryNode *parse_operand(Parser *parser, Modifiers modifiers)
{
    skip_spaces(parser);
    if (!at_operand(*parser))
        return refuse_missing_operand(parser);
    const char *start = parser->at;
    while (modifiers.label.length == 0 &&
           (modifiers_take_prefix(&modifiers, &parser->at) || take_field(parser, &modifiers))) {
        if (is_blank(peek(parser)))
            return query_builder_fail(parser->builder, start,
                                      "something must follow this prefix, with no space between; "
                                      "if it is part of the text, put it in quotes");
    }
    if (modifiers.label.length > 0 && *parser->at == '=')
        modifiers_take_prefix(&modifiers, &parser->at);
    if (parser->builder->error)
        return NULL;
    if (is_open(peek(parser)))
        return parse_group(parser, modifiers);
    return quote_is_mark(peek(parser)) ? parse_quoted(parser, modifiers)
                                       : parse_word(parser, modifiers);
}

/* Empties `nodes` into a new parent, and returns that. A single node is returned as it is. */
static QueryNode *gather(Parser *parser, QueryNodeKind kind, GPtrArray *nodes)
{
    QueryNode *node =
        nodes->len == 1
            ? nodes->pdata[0]
            : query_builder_parent(parser->builder, kind, (QueryNode **)nodes->pdata, nodes->len);
    g_ptr_array_set_size(nodes, 0);
    return node;
}

static QueryNode *gather_near(Parser *parser, GPtrArray *nodes, unsigned slop)
{
    bool chained = nodes->len > 1;
    QueryNode *node = gather(parser, NODE_NEAR, nodes);
    if (chained)
        node->slop = slop;
    return node;
}

static bool add(GPtrArray *nodes, QueryNode *node)
{
    g_ptr_array_add(nodes, node);
    return node != NULL;
}

/* Operands that are joined by the same distance become children of one NEAR. Where the distance
 * changes, that NEAR becomes the first operand of the next. */
static QueryNode *parse_chain(Parser *parser, Modifiers modifiers)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    unsigned depth = parser->depth;
    unsigned slop = 0;
    while (add(nodes, parse_operand(parser, modifiers))) {
        if (!at_text(parser, NEAR_PREFIX)) {
            parser->depth = depth;
            return gather_near(parser, nodes, slop);
        }
        const char *start = parser->at;
        parser->at += strlen(NEAR_PREFIX);
        unsigned next = 0;
        if (!take_distance(parser, start, "NEAR/5", &next))
            break;
        if (nodes->len > 1 && next != slop && descend(parser))
            add(nodes, gather_near(parser, nodes, slop));
        slop = next;
        if (at_operator(parser, "not") || *parser->at == '-')
            query_builder_fail(
                parser->builder, parser->at,
                "nothing can be near a word that is absent; write a NOT (a NEAR/5 b)");
    }
    return NULL;
}

static QueryNode *parse_negation(Parser *parser, Modifiers modifiers)
{
    skip_spaces(parser);
    const char *start = parser->at;
    if (*start == '-' && !is_blank(g_utf8_get_char(start + 1)))
        parser->at++;
    else if (!take_operator(parser, "not"))
        return parse_chain(parser, modifiers);
    QueryNode *child = descend(parser) ? parse_negation(parser, modifiers) : NULL;
    if (!child)
        return NULL;
    parser->depth--;
    QueryNode *node = query_builder_parent(parser->builder, NODE_NOT, &child, 1);
    node->source = start;
    return node;
}

static QueryNode *parse_all(Parser *parser, Modifiers modifiers)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    while (add(nodes, parse_negation(parser, modifiers))) {
        if (take_operator(parser, "and"))
            continue;
        if (is_blank(peek(parser)) || at_operator(parser, "or"))
            return gather(parser, NODE_AND, nodes);
        parser->unjoined = parser->at;
    }
    return NULL;
}

static QueryNode *parse_any(Parser *parser, Modifiers modifiers)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    while (add(nodes, parse_all(parser, modifiers)))
        if (!take_operator(parser, "or"))
            return gather(parser, NODE_OR, nodes);
    return NULL;
}

QueryNode *tree_parse(QueryBuilder *builder)
{
    const char *text = builder->query->text;
    Parser parser = {.builder = builder, .at = text, .places = syntax_places_of(text)};
    QueryNode *root = parse_any(&parser, (Modifiers){.fields = FIELD_BOTH});
    return root && *parser.at ? refuse_missing_operand(&parser) : root;
}
