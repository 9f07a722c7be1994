#include "index/query/parse/upgrade.h"

#include "index/query/parse/cursor.h"
#include "index/query/parse/parser.h"
#include "index/query/parse/phrase.h"
#include "index/query/parse/quotes.h"

typedef struct {
    Parser parser;
    GString *out;
    const char *copied;   /* the text before this is in `out` */
    bool after_tag;       /* a tag's prefix has been read, and its value has not */
    unsigned value_depth; /* the open brackets around a group of a tag's values */
} Upgrade;

static void insert(Upgrade *upgrade, const char *addition)
{
    g_string_append_len(upgrade->out, upgrade->copied, upgrade->parser.at - upgrade->copied);
    g_string_append(upgrade->out, addition);
    upgrade->copied = upgrade->parser.at;
}

static bool reads_values(const Upgrade *upgrade)
{
    return upgrade->after_tag || upgrade->value_depth > 0;
}

static bool take_field(Upgrade *upgrade)
{
    Slice field = parser_peek_field(&upgrade->parser);
    if (field.length == 0)
        return false;
    g_autofree char *name = g_utf8_strdown(field.data, (gssize)field.length);
    if (tag_needs_prefix(slice_of(name)))
        insert(upgrade, TAG_PREFIX);
    upgrade->after_tag = !g_str_equal(name, "title") && !g_str_equal(name, "body");
    upgrade->parser.at += field.length + 1;
    return true;
}

static bool is_new_syntax(const Upgrade *upgrade, Slice word)
{
    if (slice_equal(word, slice_of(EXCEPT_OPERATOR)))
        return true;
    if (reads_values(upgrade) || !parser_at_open(&(Parser){.at = word.data + word.length}))
        return false;
    g_autofree char *name = g_ascii_strdown(word.data, (gssize)word.length);
    unsigned count = 0;
    return g_str_equal(name, FILTER_FUNCTION) ||
           (g_str_has_prefix(name, AT_LEAST_FUNCTION) &&
            phrase_read_number(slice_of(name + strlen(AT_LEAST_FUNCTION)), &count));
}

/* Reads an operand's signs and prefixes, and its word unless a bracket or a quote follows them. */
static void take_word(Upgrade *upgrade)
{
    Parser *parser = &upgrade->parser;
    parser->at += strspn(parser->at, "-");
    Modifiers ignored = {0};
    while (!reads_values(upgrade))
        if (!modifiers_take_prefix(&ignored, &parser->at) && !take_field(upgrade))
            break;
    Slice word = parser_peek_word(parser);
    const char *quote = is_new_syntax(upgrade, word) ? "\"" : "";
    insert(upgrade, quote);
    parser->at += word.length;
    insert(upgrade, quote);
    if (word.length > 0 && !slice_equal(word, slice_of("=")))
        upgrade->after_tag = false;
}

/* Reads a bracket, a space or a phrase in quotes. */
static void take_other(Upgrade *upgrade)
{
    Parser *parser = &upgrade->parser;
    const char *close = quote_is_mark(parser_peek(parser)) ? quote_find_close(parser->at) : NULL;
    if (parser_at_open(parser) && reads_values(upgrade))
        upgrade->value_depth++;
    else if (parser_at_close(parser) && upgrade->value_depth > 0)
        upgrade->value_depth--;
    upgrade->after_tag = false;
    parser->at = g_utf8_next_char(close ? close : parser->at);
}

char *query_upgrade(const char *text)
{
    if (!text)
        return NULL;
    Upgrade upgrade = {.parser.at = text, .out = g_string_new(NULL), .copied = text};
    while (*upgrade.parser.at) {
        if (parser_peek_word(&upgrade.parser).length > 0)
            take_word(&upgrade);
        else
            take_other(&upgrade);
    }
    insert(&upgrade, "");
    return g_string_free(upgrade.out, false);
}
