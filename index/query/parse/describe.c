#include "index/query/parse/describe.h"

#include "index/query/parse/parser.h"
#include "index/text/analyser.h"

static void append(GString *out, Slice text)
{
    g_string_append_len(out, text.data, (gssize)text.length);
}

/* Whether the atom belongs to the same word of the query as the atom before it. */
static bool is_attached(const Atom *atom)
{
    return atom->join != JOIN_ANYHOW || atom->between;
}

static void describe_prefixes(const Atom *atom, GString *out)
{
    g_string_append(out, atom->spelling.length > 0 ? "=" : "");
    g_string_append(out, atom->kind == ATOM_STEM ? "stem:" : "");
    g_string_append(out, atom->starts_word ? "word:" : "");
}

static void describe_token(const Atom *atom, GString *out)
{
    g_string_append(out, atom->before ? atom->before : "");
    append(out, atom->spelling.length > 0 ? atom->spelling : atom->term);
    g_string_append(out, atom->after ? atom->after : "");
    if (atom->kind == ATOM_FUZZY)
        g_string_append_printf(out, "~%u", atom->edits);
}

void describe_atom(const Atom *atom, GString *out)
{
    describe_prefixes(atom, out);
    describe_token(atom, out);
}

/* `separator` is written between two atoms that are not attached to each other. */
static void describe_atoms(const QueryNode *phrase, char separator, GString *out)
{
    describe_atom(&phrase->atoms[0], out);
    for (const Atom *atom = phrase->atoms + 1; atom < phrase->atoms + phrase->atom_count; atom++) {
        if (!is_attached(atom))
            g_string_append_c(out, separator);
        else if (atom->between || atom->join == JOIN_APART)
            g_string_append(out, atom->between ? atom->between : "·");
        if (!is_attached(atom) && separator == ' ')
            describe_prefixes(atom, out);
        describe_token(atom, out);
    }
}

static void describe_fields(TextFields fields, GString *out)
{
    if (fields == FIELD_TITLE)
        g_string_append(out, "title:");
    if (!(fields & FIELD_TITLE))
        g_string_append(out, "body:");
    if ((fields & FIELD_BODY) == FIELD_LEAD)
        g_string_append(out, "lead:");
}

static bool needs_quotes(const QueryNode *phrase)
{
    static const char *const RESERVED[] = {"and", "or", "not", "near", "*", NULL};
    for (size_t i = 1; i < phrase->atom_count; i++)
        if (!is_attached(&phrase->atoms[i]))
            return true;
    return phrase->atom_count == 1 && g_strv_contains(RESERVED, phrase->atoms[0].term.data);
}

static void describe_phrase(const QueryNode *phrase, GString *out)
{
    const char *quote = needs_quotes(phrase) ? "\"" : "";
    describe_fields(phrase->fields, out);
    g_string_append(out, quote);
    describe_atoms(phrase, ' ', out);
    g_string_append(out, quote);
}

static void describe_loose_phrase(const QueryNode *node, GString *out)
{
    describe_fields(node->children[0]->fields, out);
    for (size_t i = 0; i < node->child_count; i++) {
        g_string_append_c(out, i == 0 ? '"' : ' ');
        describe_atoms(node->children[i], '-', out);
    }
    g_string_append_printf(out, "\"~%u", node->slop);
}

static void describe_label(const QueryNode *node, GString *out)
{
    Label label = analyser_label_of(node->atoms[0].term);
    g_string_append(out, tag_needs_prefix(label.name) ? TAG_PREFIX : "");
    append(out, label.name);
    g_string_append(out, ":\"");
    for (size_t i = 0; i < label.value.length; i++) {
        if (label.value.data[i] == '"' || label.value.data[i] == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, label.value.data[i]);
    }
    g_string_append_c(out, '"');
}

static void describe_operator(const QueryNode *node, GString *out)
{
    g_string_append(out, node->kind == NODE_NOT ? "NOT " : "");
    for (size_t i = 0; i < node->child_count; i++) {
        const QueryNode *child = node->children[i];
        bool bracketed = child->child_count > 1 && !child->ordered;
        if (i > 0 && node->kind == NODE_NEAR)
            g_string_append_printf(out, " NEAR/%u ", node->slop);
        else if (i > 0 && node->kind == NODE_EXCEPT)
            g_string_append(out, " EXCEPT ");
        else if (i > 0)
            g_string_append(out, node->kind == NODE_AND ? " AND " : " OR ");
        g_string_append(out, bracketed ? "(" : "");
        describe_node(child, out);
        g_string_append(out, bracketed ? ")" : "");
    }
}

static void describe_function(const QueryNode *node, GString *out)
{
    if (node->is_filter)
        g_string_append(out, "filter(");
    else
        g_string_append_printf(out, "atleast%u(", node->at_least);
    describe_node(node->children[0], out);
    g_string_append_c(out, ')');
}

void describe_node(const QueryNode *node, GString *out)
{
    static const char *const TONES[] = {"tone:neg", "tone:neu", "tone:pos"};
    if (node->kind == NODE_EVERYTHING)
        g_string_append_c(out, '*');
    else if (node->kind == NODE_TONE)
        g_string_append(out, TONES[node->tone_sign + 1]);
    else if (node->kind == NODE_LABEL)
        describe_label(node, out);
    else if (node->kind == NODE_PHRASE)
        describe_phrase(node, out);
    else if (node->is_filter || node->kind == NODE_AT_LEAST)
        describe_function(node, out);
    else if (node->ordered)
        describe_loose_phrase(node, out);
    else
        describe_operator(node, out);
}
