#include "index/query/explain.h"

#include "index/query/aggregate/expansion_collector.h"
#include "index/query/parse/describe.h"

typedef struct {
    QueryContext *context;
    const Snapshot *snapshot;
    const Query *query;
    size_t listed;
    GArray *parts;
} Explaining;

static void clear_part(gpointer data)
{
    ExplainedPart *part = data;
    g_free(part->text);
    g_strfreev(part->words);
}

/* Takes ownership of `text`. `atom` is NULL unless the part is a single term. */
static void add_part(const Explaining *explaining, unsigned depth, const char *kind, GString *text,
                     const Atom *atom)
{
    ExplainedPart part = {depth, kind, g_string_free(text, false), -1, NULL};
    if (atom && atom->kind != ATOM_ANY && explaining->snapshot) {
        Selection everything = {explaining->query, NULL, TIME_RANGE_ALL};
        ExpansionOptions options = {atom, explaining->listed};
        Aggregation listing = {&expansion_collector, &options, explaining->snapshot, &everything,
                               SELECT_NONE};
        aggregation_run(&listing, explaining->context, &part);
    } else {
        part.words = g_new0(char *, 1);
    }
    g_array_append_val(explaining->parts, part);
}

static const char *atom_kind(const Atom *atom)
{
    static const char *const KINDS[] = {
        [ATOM_TERM] = "word", [ATOM_PATTERN] = "wildcard", [ATOM_FUZZY] = "fuzzy",
        [ATOM_STEM] = "stem", [ATOM_ANY] = "any word",
    };
    return KINDS[atom->kind];
}

static const char *node_kind(const QueryNode *node)
{
    static const char *const KINDS[] = {
        [NODE_EVERYTHING] = "everything",
        [NODE_PHRASE] = "phrase",
        [NODE_LABEL] = "tag",
        [NODE_TONE] = "tone",
        [NODE_NOT] = "not",
        [NODE_AND] = "and",
        [NODE_OR] = "or",
        [NODE_NEAR] = "near",
        [NODE_AT_LEAST] = "at least",
        [NODE_EXCEPT] = "except",
    };
    if (node->kind == NODE_PHRASE && node->atom_count == 1)
        return atom_kind(&node->atoms[0]);
    if (node->is_filter)
        return "filter";
    return node->ordered ? "loose phrase" : KINDS[node->kind];
}

static void explain_node(const Explaining *explaining, const QueryNode *node, unsigned depth)
{
    GString *text = g_string_new(NULL);
    describe_node(node, text);
    add_part(explaining, depth, node_kind(node), text, node->atom_count == 1 ? node->atoms : NULL);
    for (size_t i = 0; node->atom_count > 1 && i < node->atom_count; i++) {
        text = g_string_new(NULL);
        describe_atom(&node->atoms[i], text);
        add_part(explaining, depth + 1, atom_kind(&node->atoms[i]), text, &node->atoms[i]);
    }
    for (size_t i = 0; i < node->child_count; i++)
        explain_node(explaining, node->children[i], depth + 1);
}

GArray *query_explain(QueryContext *context, const Snapshot *snapshot, const Query *query,
                      size_t listed, GError **error)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(ExplainedPart));
    g_array_set_clear_func(parts, clear_part);
    explain_node(&(Explaining){context, snapshot, query, listed, parts}, query->root, 0);
    return query_context_finish(context, error) ? g_steal_pointer(&parts) : NULL;
}
