#include "index/query/parse/parser.h"

#include "index/query/parse/cursor.h"
#include "index/query/parse/phrase.h"
#include "index/query/parse/quotes.h"
#include "index/query/parse/syntax_hints.h"

static QueryNode *parse_any(Parser *parser, Modifiers modifiers);

static QueryNode *parse_group(Parser *parser, Modifiers modifiers)
{
    const char *open = parser->at;
    if (!parser_descend(parser))
        return NULL;
    parser->at = g_utf8_next_char(open);
    /* An apostrophe pairs with none across a bracket, so that any two queries can be joined. */
    const char *apostrophe = g_steal_pointer(&parser->apostrophe);
    QueryNode *node = parse_any(parser, modifiers);
    parser->apostrophe = apostrophe;
    if (!node)
        return NULL;
    if (!parser_at_close(parser))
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

static bool names_watches(Modifiers modifiers)
{
    return slice_equal(modifiers.label, slice_of(WATCH_FIELD));
}

/* Notes that the text from `start` up to the parser's position is to be replaced. */
static void add_reference(const Parser *parser, const char *start, const char *name)
{
    QueryBuilder *builder = parser->builder;
    const char *text = builder->query->text;
    WatchReference reference = {(size_t)(start - text), (size_t)(parser->at - text), name};
    if (builder->references)
        g_array_append_val(builder->references, reference);
    else
        query_builder_fail(builder, start,
                           "this names a watch that does not exist, or that cannot be written out");
}

/* The value has been read. It began at `start`, with its quote if it has one. */
static QueryNode *parse_value(Parser *parser, const char *start, Slice value, Modifiers modifiers)
{
    if (names_watches(modifiers)) {
        /* The node only holds the place, as this tree is never evaluated. */
        add_reference(parser, start, phrase_unescape(parser->builder, value).data);
        return query_builder_node(parser->builder, NODE_EVERYTHING, start);
    }
    if (slice_equal(modifiers.label, slice_of("tone")))
        return parse_tone(parser, value);
    const char *label = modifiers.label.data;
    if (g_str_has_prefix(label, TAG_PREFIX) &&
        tag_needs_prefix(slice_of(label + strlen(TAG_PREFIX))))
        modifiers.label = slice_of(label + strlen(TAG_PREFIX));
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
        return parse_value(parser, open, text, modifiers);
    unsigned slop = 0;
    if (*parser->at == '~' && !parser_take_distance(parser, parser->at++, "\"fed cuts\"~3", &slop))
        return NULL;
    return phrase_parse(parser->builder, text, modifiers, slop);
}

static QueryNode *parse_word(Parser *parser, Modifiers modifiers)
{
    Slice word = parser_peek_word(parser);
    parser->at += word.length;
    unsigned places = modifiers.label.length > 0 ? PLACE_VALUE : PLACE_WORD | parser->places;
    if (word.data == parser->unjoined && parser_at_operand(parser))
        places |= PLACE_BETWEEN;
    if (!parser_check_apostrophes(parser, word) || !parser_check_syntax(parser, word, places))
        return NULL;
    if (modifiers.label.length > 0)
        return parse_value(parser, word.data, word, modifiers);
    if (modifiers.fields == FIELD_BOTH && slice_equal(word, slice_of("*")))
        return query_builder_node(parser->builder, NODE_EVERYTHING, word.data);
    return phrase_parse(parser->builder, word, modifiers, 0);
}

bool tag_needs_prefix(Slice name)
{
    return slice_equal(name, slice_of(LEAD_FIELD)) || slice_equal(name, slice_of(WATCH_FIELD));
}

/* Consumes a `name:` prefix. */
static bool take_field(Parser *parser, Modifiers *modifiers)
{
    const char *start = parser->at;
    Slice field = parser_peek_field(parser);
    if (field.length == 0)
        return false;
    parser->at += field.length + 1;
    parser_check_syntax(parser, field, PLACE_FIELD);

    g_autofree char *name = g_utf8_strdown(field.data, (gssize)field.length);
    if (g_str_equal(name, "title"))
        modifiers->fields &= FIELD_TITLE;
    else if (g_str_equal(name, "body"))
        modifiers->fields &= FIELD_BODY;
    else if (g_str_equal(name, LEAD_FIELD))
        modifiers->fields &= FIELD_TITLE | FIELD_LEAD;
    else
        modifiers->label = arena_text(&parser->builder->query->arena, slice_of(name));
    if (names_watches(*modifiers))
        add_reference(parser, start, NULL);
    if (!modifiers->fields)
        query_builder_fail(parser->builder, start, "no word is in both title: and body:; keep one");
    return true;
}

static bool has_prefix(Slice word, const char *prefix)
{
    return word.length >= strlen(prefix) &&
           g_ascii_strncasecmp(word.data, prefix, strlen(prefix)) == 0;
}

/* Parses the group that follows a function's name, and returns a new parent of it. */
static QueryNode *parse_argument(Parser *parser, Slice name, QueryNodeKind kind,
                                 Modifiers modifiers)
{
    parser->at += name.length;
    QueryNode *child = parse_group(parser, modifiers);
    if (!child)
        return NULL;
    QueryNode *node = query_builder_parent(parser->builder, kind, &child, 1);
    node->source = name.data;
    return node;
}

/* Parses filter() or atleastN(), or else an ordinary word. */
static QueryNode *parse_function_or_word(Parser *parser, Modifiers modifiers)
{
    Slice word = parser_peek_word(parser);
    if (modifiers.label.length > 0 || !parser_at_open(&(Parser){.at = word.data + word.length}))
        return parse_word(parser, modifiers);
    if (has_prefix(word, FILTER_FUNCTION) && word.length == strlen(FILTER_FUNCTION)) {
        /* A filter is a query of its own, so no prefix outside it applies to its words. */
        QueryNode *node = parse_argument(parser, word, NODE_AND, (Modifiers){.fields = FIELD_BOTH});
        if (node)
            node->is_filter = true;
        return node;
    }
    const size_t skipped = strlen(AT_LEAST_FUNCTION);
    unsigned count = 0;
    if (!has_prefix(word, AT_LEAST_FUNCTION) ||
        !phrase_read_number((Slice){word.data + skipped, word.length - skipped}, &count))
        return parse_word(parser, modifiers);
    if (count == 0)
        return query_builder_fail(parser->builder, word.data,
                                  "the number of matches must be 1 or more, as in atleast3(oil)");
    QueryNode *node = parse_argument(parser, word, NODE_AT_LEAST, modifiers);
    if (node)
        node->at_least = count;
    return node;
}

static QueryNode *refuse_missing_operand(Parser *parser)
{
    if (parser_at_close(parser) && parser->depth == 0)
        return query_builder_fail(parser->builder, parser->at,
                                  "this ) closes nothing; remove it or add a (");
    if (parser_at_blank(parser))
        return query_builder_fail(parser->builder, parser->at,
                                  "a word or phrase is missing here; * stands for every story");
    Slice word = parser_peek_word(parser);
    return query_builder_fail(parser->builder, parser->at,
                              "a word or phrase must come before this operator; "
                              "to search for the word, quote it: \"%.*s\"",
                              (int)(has_prefix(word, NEAR_PREFIX) ? strlen("near") : word.length),
                              word.data);
}

static QueryNode *parse_operand(Parser *parser, Modifiers modifiers)
{
    parser_skip_spaces(parser);
    if (!parser_at_operand(parser))
        return refuse_missing_operand(parser);
    const char *start = parser->at;
    while (modifiers.label.length == 0 &&
           (modifiers_take_prefix(&modifiers, &parser->at) || take_field(parser, &modifiers))) {
        if (parser_at_blank(parser))
            return query_builder_fail(parser->builder, start,
                                      "something must follow this prefix, with no space between; "
                                      "if it is part of the text, put it in quotes");
    }
    if (modifiers.label.length > 0 && !names_watches(modifiers) && *parser->at == '=')
        modifiers_take_prefix(&modifiers, &parser->at);
    if (parser->builder->mistake)
        return NULL;
    if (parser_at_open(parser))
        return parse_group(parser, modifiers);
    return quote_is_mark(parser_peek(parser)) ? parse_quoted(parser, modifiers)
                                              : parse_function_or_word(parser, modifiers);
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

static bool at_negation(Parser *parser)
{
    return parser_at_operator(parser, "not") || *parser->at == '-';
}

/* `a EXCEPT b EXCEPT c` is read as `a EXCEPT (b OR c)`. */
static QueryNode *parse_except(Parser *parser, Modifiers modifiers)
{
    QueryNode *left = parse_operand(parser, modifiers);
    if (!left || !parser_at_except(parser))
        return left;
    g_autoptr(GPtrArray) excluded = g_ptr_array_new();
    while (parser_at_except(parser)) {
        parser->at += strlen(EXCEPT_OPERATOR);
        if (at_negation(parser))
            return query_builder_fail(
                parser->builder, parser->at,
                "nothing lies within a word that is absent; write a EXCEPT b");
        if (!add(excluded, parse_operand(parser, modifiers)))
            return NULL;
    }
    QueryNode *sides[] = {left, gather(parser, NODE_OR, excluded)};
    return query_builder_parent(parser->builder, NODE_EXCEPT, sides, G_N_ELEMENTS(sides));
}

/* Operands that are joined by the same distance become children of one NEAR. Where the distance
 * changes, that NEAR becomes the first operand of the next. */
static QueryNode *parse_chain(Parser *parser, Modifiers modifiers)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    unsigned depth = parser->depth;
    unsigned slop = 0;
    while (add(nodes, parse_except(parser, modifiers))) {
        if (!parser_at_text(parser, NEAR_PREFIX)) {
            parser->depth = depth;
            return gather_near(parser, nodes, slop);
        }
        const char *start = parser->at;
        parser->at += strlen(NEAR_PREFIX);
        unsigned next = 0;
        if (!parser_take_distance(parser, start, "NEAR/5", &next))
            break;
        if (nodes->len > 1 && next != slop && parser_descend(parser))
            add(nodes, gather_near(parser, nodes, slop));
        slop = next;
        if (at_negation(parser))
            query_builder_fail(
                parser->builder, parser->at,
                "nothing can be near a word that is absent; write a NOT (a NEAR/5 b)");
    }
    return NULL;
}

static QueryNode *parse_negation(Parser *parser, Modifiers modifiers)
{
    parser_skip_spaces(parser);
    const char *start = parser->at;
    if (*start == '-' && !parser_at_blank(&(Parser){.at = start + 1}))
        parser->at++;
    else if (!parser_take_operator(parser, "not"))
        return parse_chain(parser, modifiers);
    QueryNode *child = parser_descend(parser) ? parse_negation(parser, modifiers) : NULL;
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
        if (parser_take_operator(parser, "and"))
            continue;
        if (parser_at_blank(parser) || parser_at_operator(parser, "or"))
            return gather(parser, NODE_AND, nodes);
        parser->unjoined = parser->at;
    }
    return NULL;
}

static QueryNode *parse_any(Parser *parser, Modifiers modifiers)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    while (add(nodes, parse_all(parser, modifiers)))
        if (!parser_take_operator(parser, "or"))
            return gather(parser, NODE_OR, nodes);
    return NULL;
}

void tree_parse(QueryBuilder *builder)
{
    if (builder->mistake)
        return;
    const char *text = builder->query->text;
    Parser parser = {.builder = builder, .at = text, .places = syntax_places_of(text)};
    builder->query->root = parse_any(&parser, (Modifiers){.fields = FIELD_BOTH});
    if (builder->query->root && *parser.at)
        refuse_missing_operand(&parser);
}
