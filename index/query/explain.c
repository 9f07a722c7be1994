#include "index/query/explain.h"

#include "index/query/limits.h"
#include "index/query/match/text/words.h"
#include "index/query/parse/describe.h"
#include "index/text/analyser.h"
#include "index/text/string_table.h"

typedef struct {
    QueryContext *context;
    const Snapshot *snapshot;
    const Query *query;
    size_t listed;
    GArray *parts;
} Explaining;

/* The stored words that one atom stands for, over all segments. */
typedef struct {
    StringTable words;
    Buffer stories; /* a uint64_t for each, replaced ones included */
} Expansion;

static void clear_part(gpointer data)
{
    ExplainedPart *part = data;
    g_free(part->text);
    g_strfreev(part->words);
}

static void add_word(Expansion *expansion, Slice word, uint32_t stories)
{
    uint32_t number = string_table_add(&expansion->words, word);
    if (number == BUFFER_COUNT(&expansion->stories, uint64_t))
        BUFFER_PUSH(&expansion->stories, uint64_t, 0);
    BUFFER_ITEMS(&expansion->stories, uint64_t)[number] += stories;
}

static void expand_in(Matcher *matcher, const Atom *atom, Expansion *expansion)
{
    bool exact = atom->spelling.length > 0;
    if (exact)
        matcher_prepare(matcher);
    NumberList found = exact ? matcher_find_forms(matcher, atom) : matcher_terms(matcher, atom);
    for (size_t i = 0; i < found.count && query_context_spend(matcher->context, WORK_STEP); i++) {
        uint32_t term = exact ? form_term(&matcher->forms, found.items[i]) : found.items[i];
        if (term == TERM_NONE)
            continue;
        Slice word = exact ? form_spelling(&matcher->forms, found.items[i])
                           : dictionary_text(matcher->segment, term);
        if (word.length > 0 && word.data[0] == LABEL_MARK)
            word = analyser_label_of(word).value;
        add_word(expansion, word, dictionary_postings(matcher->segment, term).count);
    }
    if (expansion->words.count > LIMIT_COUNTED_TERMS)
        query_context_fail(matcher->context, ERROR_USAGE,
                           "a term stands for more than %d different words; spell out more of it",
                           LIMIT_COUNTED_TERMS);
}

static int compare_words(gconstpointer a, gconstpointer b, gpointer data)
{
    const Expansion *expansion = data;
    const uint64_t *stories = BUFFER_ITEMS(&expansion->stories, uint64_t);
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    if (stories[left] != stories[right])
        return stories[left] > stories[right] ? -1 : 1;
    return slice_compare(string_table_get(&expansion->words, left),
                         string_table_get(&expansion->words, right));
}

static GStrv commonest(Expansion *expansion, size_t listed)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t number = 0; number < expansion->words.count; number++)
        g_array_append_val(order, number);
    g_array_sort_with_data(order, compare_words, expansion);
    listed = MIN(listed, order->len);
    GStrv words = g_new0(char *, listed + 1);
    for (size_t i = 0; i < listed; i++) {
        Slice word = string_table_get(&expansion->words, g_array_index(order, uint32_t, i));
        words[i] = g_utf8_make_valid(word.data, (gssize)word.length);
    }
    return words;
}

static void list_words(const Explaining *explaining, const Atom *atom, ExplainedPart *part)
{
    QueryContext *context = explaining->context;
    Expansion expansion = {0};
    string_table_init(&expansion.words);
    for (size_t i = 0; i < explaining->snapshot->part_count && query_context_check(context); i++) {
        Matcher matcher;
        arena_reset(&context->segment_arena);
        matcher_init(&matcher, context, &context->segment_arena, explaining->query,
                     explaining->snapshot->parts[i].segment);
        expand_in(&matcher, atom, &expansion);
        query_context_check_segment(context, matcher.segment);
    }
    part->word_count = expansion.words.count;
    part->words = commonest(&expansion, explaining->listed);
    string_table_clear(&expansion.words);
    buffer_clear(&expansion.stories);
}

/* Takes `text`. `atom` is NULL unless the part is a single term. */
static void add_part(const Explaining *explaining, unsigned depth, const char *kind, GString *text,
                     const Atom *atom)
{
    ExplainedPart part = {depth, kind, g_string_free(text, false), -1, NULL};
    if (atom && atom->kind != ATOM_ANY && explaining->snapshot)
        list_words(explaining, atom, &part);
    else
        part.words = g_new0(char *, 1);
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
    };
    if (node->kind == NODE_PHRASE && node->atom_count == 1)
        return atom_kind(&node->atoms[0]);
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
