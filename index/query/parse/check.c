#include "index/query/parse/check.h"

#include "index/query/limits.h"

static bool phrase_is_postings_only(const QueryNode *node, Corpus corpus)
{
    const Atom *atom = &node->atoms[0];
    return corpus != CORPUS_NGRAMS && node->atom_count == 1 && node->fields == FIELD_BOTH &&
           !atom->has_boundary_rules && atom->spelling.length == 0;
}

static void derive(QueryNode *node, Corpus corpus)
{
    bool is_phrase = node->kind == NODE_PHRASE;
    bool is_near = node->kind == NODE_NEAR;
    node->has_tone = node->kind == NODE_TONE;
    node->has_words = is_phrase;
    node->postings_only = is_phrase ? phrase_is_postings_only(node, corpus)
                                    : !is_near && !node->has_tone && !node_narrows_child(node);
    node->longest = is_phrase ? node->atom_count : node->slop;
    node->all_terms =
        node->atom_count > 0 || is_near || node->kind == NODE_AND || node->kind == NODE_AT_LEAST;
    for (size_t i = 0; i < node->atom_count; i++)
        node->all_terms &= node->atoms[i].kind == ATOM_TERM;
    for (size_t i = 0; i < node->child_count; i++) {
        QueryNode *child = node->children[i];
        derive(child, corpus);
        node->postings_only &= child->postings_only;
        node->all_terms &= child->all_terms;
        node->has_tone |= child->has_tone;
        node->has_words |= child->has_words && node->kind != NODE_NOT && !node->is_filter;
        node->longest =
            is_near ? node->longest + child->longest : MAX(node->longest, child->longest);
    }
    if (node->kind == NODE_EXCEPT)
        node->longest = node->children[0]->longest;
}

/* A tone filter applies to the words of the innermost AND around it that has words, but to
 * none outside a filter(). */
static void assign_subjects(QueryNode *node, const QueryNode *subject)
{
    if (node->is_filter)
        subject = NULL;
    node->subject = subject;
    for (size_t i = 0; node->kind == NODE_AND && i < node->child_count; i++)
        if (node->children[i]->has_words && !node->children[i]->has_tone)
            subject = node;
    for (size_t i = 0; i < node->child_count; i++)
        assign_subjects(node->children[i], subject);
}

/* An operand of NEAR, EXCEPT or atleastN() must match one span of text. Returns the first part of
 * `node` that prevents this, or NULL. A span may be ANDed with filters such as tags, but not with a
 * second span. */
static const QueryNode *find_non_span(const QueryNode *node)
{
    if (!node->has_words)
        return node;
    if (node->kind != NODE_AND && node->kind != NODE_OR)
        return NULL;
    size_t spans = 0;
    for (size_t i = 0; i < node->child_count; i++) {
        const QueryNode *child = node->children[i];
        if (node->kind == NODE_AND && !child->has_words)
            continue;
        const QueryNode *offender =
            node->kind == NODE_AND && spans++ > 0 ? child : find_non_span(child);
        if (offender)
            return offender;
    }
    return NULL;
}

/* Refuses an operand that is no span, with `joined` if it has words and otherwise with `wordless`.
 */
static void check_spans(QueryBuilder *builder, const QueryNode *node, const char *joined,
                        const char *wordless)
{
    for (size_t i = 0; i < node->child_count; i++) {
        const QueryNode *offender = find_non_span(node->children[i]);
        if (offender)
            query_builder_fail(builder, offender->source, "%s",
                               offender->has_words ? joined : wordless);
    }
}

static void check_near(QueryBuilder *builder, const QueryNode *node)
{
    if (node->child_count > LIMIT_NEAR_OPERANDS)
        query_builder_fail(builder, node->children[LIMIT_NEAR_OPERANDS]->source,
                           "at most %d terms can be near each other; use fewer",
                           LIMIT_NEAR_OPERANDS);
    check_spans(builder, node,
                "words joined by AND have no one place to be near; "
                "quote them as a phrase, or join them with OR or NEAR",
                "only words and phrases can be near each other; "
                "move this out, as in (a NEAR/5 b) AND source:Reuters");
}

/* Returns why counts of n-grams cannot answer this node, or NULL if they can. */
static const char *ngram_obstacle(const QueryNode *node)
{
    if (node->kind == NODE_NEAR)
        return "they do not say which words were near each other; use a phrase";
    if (node->kind == NODE_AT_LEAST)
        return "they have no stories to count matches in";
    if (node->kind == NODE_EXCEPT)
        return "they do not say what stood around a word; count each phrase and subtract";
    if (node->kind == NODE_TONE)
        return "they have no sentences to take a tone from";
    if (node->kind == NODE_NOT && node->children[0]->has_words)
        return "they do not say where a word was absent; count each phrase and subtract";
    if (node->is_filter && node->children[0]->has_words)
        return "the words spoken can be narrowed by source or show, but not by other words";
    if (node->kind != NODE_PHRASE)
        return NULL;
    if (node->words > NGRAM_WORDS_MAX)
        return "they have at most five words; shorten the phrase";
    if (node->fields != FIELD_BOTH)
        return "they have no title or body; leave out the prefix";
    if (node->atoms[0].before || node->atoms[node->atom_count - 1].after)
        return "they drop symbols at a word's edge; leave them out";
    for (size_t i = 0; i < node->atom_count; i++)
        if (node->atoms[i].spelling.length > 0)
            return "they are all in lower case; leave out the =";
    return NULL;
}

static void check_node(QueryBuilder *builder, const QueryNode *node)
{
    const char *obstacle = builder->query->corpus == CORPUS_NGRAMS ? ngram_obstacle(node) : NULL;
    if (obstacle)
        query_builder_fail(builder, node->source, "n-grams cannot answer this: %s", obstacle);
    if (node->kind == NODE_NEAR)
        check_near(builder, node);
    if (node->kind == NODE_AT_LEAST)
        check_spans(builder, node,
                    "words joined by AND have no one match to count; join them with OR, or write "
                    "atleast3(a) AND b",
                    "only matches of words and phrases can be counted; move this out, as in "
                    "atleast3(a) AND source:Reuters");
    if (node->kind == NODE_EXCEPT)
        check_spans(builder, node,
                    "words joined by AND have no one place, which each side of EXCEPT needs; quote "
                    "them as a phrase, or write (a EXCEPT \"a b\") AND c",
                    "EXCEPT takes words and phrases on each side; to leave stories out, write NOT");
    for (size_t i = 0; i < node->child_count; i++)
        check_node(builder, node->children[i]);
}

static void check_ngram_words(QueryBuilder *builder, const QueryNode *root, bool is_where)
{
    const QueryNode *offender = find_non_span(root);
    if (is_where)
        query_builder_fail(
            builder, root->source,
            "n-grams cannot answer this: the words spoken can be narrowed by source or "
            "show, but not by other words");
    else if (offender && offender->has_words)
        query_builder_fail(
            builder, offender->source,
            "n-grams cannot answer AND: they do not say which words were spoken together; "
            "quote the words as a phrase, or join them with OR");
    else if (offender)
        query_builder_fail(builder, offender->source,
                           "n-grams cannot answer this: a filter can narrow words, but not be an "
                           "alternative to them");
}

void tree_check(QueryBuilder *builder, bool is_where)
{
    if (builder->mistake)
        return;
    QueryNode *root = builder->query->root;
    derive(root, builder->query->corpus);
    assign_subjects(root, NULL);
    check_node(builder, root);
    if (builder->query->corpus == CORPUS_NGRAMS && root->has_words)
        check_ngram_words(builder, root, is_where);
}
