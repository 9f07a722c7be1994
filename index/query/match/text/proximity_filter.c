#include "index/query/match/text/proximity_filter.h"

enum {
    LANES_PER_PART = 4, /* a part's rarer spellings share the last of these */
    DISTANCE_MAX = PROXIMITY_CENTRE - 1,
};

/* A negative `byte` allows every value. */
static void allow(uint8_t table[PROXIMITY_TABLE_SIZE], int byte, uint8_t lane)
{
    if (byte >= 0) {
        table[byte % PROXIMITY_TABLE_SIZE] |= lane;
        return;
    }
    for (size_t i = 0; i < PROXIMITY_TABLE_SIZE; i++)
        table[i] |= lane;
}

/* Adds a spelling of the anchor or the partner. `index` is its rank among that part's spellings. */
static void add_form(ProximityFilter *filter, uint32_t form, size_t index, uint8_t lanes)
{
    uint8_t lane = (uint8_t)((lanes & -lanes) << MIN(index, LANES_PER_PART - 1));
    Code code = code_of(CODE_BYTE_VALUES - filter->continuers, form);
    /* A code shorter than three bytes is preceded by the final byte of another code, and that by
     * any byte, which -1 stands for. */
    int bytes[] = {-1, (int)filter->continuers, code.bytes[0], code.bytes[1], code.bytes[2]};
    const int *own = bytes + code.length - 1;
    allow(filter->first, own[0], lane);
    allow(filter->middle, own[1], lane);
    allow(filter->last, own[2], lane);
    filter->last_by_top[own[2] / PROXIMITY_TABLE_SIZE] |= lane;
}

static void add_plan(ProximityFilter *filter, const TextPlan *plan, uint8_t lanes)
{
    for (size_t i = 0; i < plan->anchor_count; i++)
        add_form(filter, plan->anchors[i].form, i, lanes);
}

/* The greatest distance in pieces. Two gaps are never adjacent, so each token in between adds at
 * most two pieces. */
static unsigned pieces_apart(size_t tokens_between)
{
    return (unsigned)MIN(2 * (tokens_between + 1), DISTANCE_MAX + 1);
}

/* The `count` pieces before the anchor. */
static uint64_t pieces_before(unsigned count)
{
    return ((UINT64_C(1) << count) - 1) << (PROXIMITY_CENTRE - count);
}

static uint64_t pieces_after(unsigned count)
{
    return ((UINT64_C(1) << count) - 1) << (PROXIMITY_CENTRE + 1);
}

/* Lets the partner stand on those sides, with at most so many tokens in between. If the two are the
 * whole query, so many pieces in between make a match certain. */
static void set_reach(ProximityFilter *filter, bool before, bool after, size_t tokens_between,
                      bool is_whole_query)
{
    filter->possible_before = pieces_before(before * pieces_apart(tokens_between));
    filter->possible_after = pieces_after(after * pieces_apart(tokens_between));
    filter->bytes_before = before * pieces_apart(tokens_between) * CODE_BYTES_MAX;
    filter->bytes_after = after * pieces_apart(tokens_between) * CODE_BYTES_MAX;
    filter->tokens_between = (unsigned)tokens_between;
    unsigned certain = is_whole_query ? (unsigned)tokens_between + 1 : 0;
    filter->certain = pieces_before(before * certain) | pieces_after(after * certain);
}

/* Says how rare an atom is, by the rank of its commonest spelling. Returns 0 if there is no such
 * atom, or if it matches any word. */
static uint32_t rank_of(Matcher *matcher, const QueryNode *phrase, size_t atom)
{
    if (atom >= phrase->atom_count || phrase->atoms[atom].kind == ATOM_ANY)
        return 0;
    NumberList forms = matcher_find_forms(matcher, &phrase->atoms[atom]);
    return forms.count > 0 ? forms.items[0] + 1 : UINT32_MAX;
}

/* Whether the atom asks nothing more of a token that directly follows the phrase's previous one. */
static bool may_touch(const Atom *atom)
{
    return atom->join != JOIN_APART && !atom->between && !atom->before && !atom->after &&
           !atom->starts_word && !atom->ends_word;
}

static bool init_phrase(ProximityFilter *filter, Matcher *matcher, const QueryNode *node)
{
    const TextPlan *plan = matcher_plan(matcher, node);
    size_t anchor = plan->anchor_count > 0 ? plan->anchors[0].atom : 0;
    uint32_t before = rank_of(matcher, node, anchor - 1);
    uint32_t after = rank_of(matcher, node, anchor + 1);
    if (before == 0 && after == 0)
        return false;
    bool follows = before <= after;
    NumberList forms = matcher_find_forms(matcher, &node->atoms[follows ? anchor + 1 : anchor - 1]);
    for (size_t i = 0; i < forms.count; i++)
        add_form(filter, forms.items[i], i, PROXIMITY_PARTNER);
    add_plan(filter, plan, PROXIMITY_ANCHOR);
    bool is_pair =
        node->atom_count == 2 && !node->atoms[0].has_boundary_rules && node->fields == FIELD_BOTH;
    filter->is_plain_pair = is_pair && !node->atoms[1].has_boundary_rules;
    set_reach(filter, !follows, follows, 0, is_pair && may_touch(&node->atoms[1]));
    return true;
}

/* Whether every match of the node has one of its plan's anchors. */
static bool is_anchored(const QueryNode *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        if (node->kind != NODE_OR || node->children[i]->kind != NODE_PHRASE)
            return false;
    return true;
}

static bool init_near(ProximityFilter *filter, Matcher *matcher, const QueryNode *node)
{
    size_t anchor = matcher_plan(matcher, node)->rarest;
    size_t partner = anchor == 0 ? 1 : anchor - 1;
    const QueryNode *parts[] = {node->children[anchor], node->children[partner]};
    if (pieces_apart(node->longest - 2) > DISTANCE_MAX || !is_anchored(parts[0]) ||
        !is_anchored(parts[1]))
        return false;
    add_plan(filter, matcher_plan(matcher, parts[0]), PROXIMITY_ANCHOR);
    add_plan(filter, matcher_plan(matcher, parts[1]), PROXIMITY_PARTNER);
    filter->is_plain_pair =
        node->child_count == 2 && parts[0]->postings_only && parts[1]->postings_only;
    set_reach(filter, !node->ordered || partner < anchor, !node->ordered || partner > anchor,
              node->longest - 2, filter->is_plain_pair && !segment_has_seams(matcher->segment));
    return true;
}

bool proximity_filter_init(ProximityFilter *filter, Matcher *matcher, const QueryNode *node)
{
    /* With all 128 continuing bytes in use, the tables cannot tell a final byte from byte 0. */
    uint32_t continuers = CODE_BYTE_VALUES - matcher->stoppers;
    if (continuers >= PROXIMITY_TABLE_SIZE || matcher->query->corpus == CORPUS_NGRAMS)
        return false;
    *filter = (ProximityFilter){.continuers = continuers, .node = node};
    return (node->kind == NODE_PHRASE && init_phrase(filter, matcher, node)) ||
           (node->kind == NODE_NEAR && init_near(filter, matcher, node));
}
