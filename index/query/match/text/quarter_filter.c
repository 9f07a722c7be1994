#include "index/query/match/text/quarter_filter.h"

#include "base/bitmap.h"

enum {
    TERMS_MAX = 4, /* more terms would rule out hardly any more */
};

/* The rarest of the terms that every match holds, rarest first. */
typedef struct {
    const Postings *postings[TERMS_MAX + 1];
    size_t count;
} RarestTerms;

static void add_term(RarestTerms *terms, const Postings *postings)
{
    size_t place = terms->count;
    for (; place > 0 && terms->postings[place - 1]->count > postings->count; place--)
        terms->postings[place] = terms->postings[place - 1];
    terms->postings[place] = postings;
    terms->count = MIN(terms->count + 1, TERMS_MAX);
}

static void find_terms(Matcher *matcher, const QueryNode *node, RarestTerms *terms)
{
    for (size_t i = 0; node->kind == NODE_PHRASE && i < node->atom_count; i++)
        if (node->atoms[i].kind == ATOM_TERM &&
            matcher_postings(matcher, &node->atoms[i])->quarter_bits > 0)
            add_term(terms, matcher_postings(matcher, &node->atoms[i]));
    for (size_t i = 0; node->kind == NODE_NEAR && i < node->child_count; i++)
        find_terms(matcher, node->children[i], terms);
}

static size_t drop_empty(uint32_t *stories, uint8_t *quarters, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t own = quarters[i];
        stories[kept] = stories[i];
        quarters[kept] = own;
        kept += own != 0;
    }
    return kept;
}

size_t quarter_filter_keep(Matcher *matcher, const QueryNode *node, uint32_t *stories, size_t count,
                           uint8_t *quarters)
{
    memset(quarters, QUARTERS_ALL, count);
    while (node_narrows_child(node))
        node = node->children[0];
    RarestTerms terms;
    terms.count = 0;
    if (count > 0)
        find_terms(matcher, node, &terms);
    if (terms.count == 0)
        return count;

    Arena *scratch = &matcher->context->scratch;
    ArenaMark mark = scratch->top;
    uint8_t *room =
        ARENA_ARRAY(scratch, uint8_t, bitmap_words(matcher->stories) * BITMAP_WORD_BITS);
    /* The terms of a long match may stand in different quarters. */
    for (size_t i = 0; i < (quarter_filter_is_short(node) ? terms.count : 1); i++) {
        if (!query_context_spend(matcher->context, WORK_STEP + count))
            break;
        postings_keep_quarters(terms.postings[i], stories, count, quarters, room);
        count = drop_empty(stories, quarters, count);
    }
    scratch->top = mark;
    return count;
}
