#include "index/query/match/text/proximity_filter.h"

#include "base/lanes_512.h"
#include "index/query/match/text/story_match.h"

enum {
    LANES_PER_PART = 4, /* a part's rarer spellings share the last of these */
    ANCHOR_LANES = 0x0f,
    PARTNER_LANES = 0xf0,
    EXACT_LANES = 0x77,
    DISTANCE_MAX = 21, /* this many pieces always fit in one vector */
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

/* Says how rare an atom is, by the rank of its commonest spelling. Returns 0 if there is no such
 * atom, or if it matches any word. */
static uint32_t rank_of(Matcher *matcher, const QueryNode *phrase, size_t atom)
{
    if (atom >= phrase->atom_count || phrase->atoms[atom].kind == ATOM_ANY)
        return 0;
    NumberList forms = matcher_find_forms(matcher, &phrase->atoms[atom]);
    return forms.count > 0 ? forms.items[0] + 1 : UINT32_MAX;
}

static bool init_phrase(ProximityFilter *filter, Matcher *matcher, const QueryNode *node)
{
    const TextPlan *plan = matcher_plan(matcher, node);
    size_t anchor = plan->anchor_count > 0 ? plan->anchors[0].atom : 0;
    uint32_t before = rank_of(matcher, node, anchor - 1);
    uint32_t after = rank_of(matcher, node, anchor + 1);
    if (before == 0 && after == 0)
        return false;
    PieceDistance side = {before > after, before <= after};
    NumberList forms =
        matcher_find_forms(matcher, &node->atoms[side.after ? anchor + 1 : anchor - 1]);
    for (size_t i = 0; i < forms.count; i++)
        add_form(filter, forms.items[i], i, PARTNER_LANES);
    add_plan(filter, plan, ANCHOR_LANES);
    filter->possible = (PieceDistance){side.before * pieces_apart(0), side.after * pieces_apart(0)};
    if (node->atom_count == 2 && !node->atoms[0].has_boundary_rules &&
        !node->atoms[1].has_boundary_rules && node->fields == FIELD_BOTH)
        filter->certain = side;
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
    unsigned reach = pieces_apart(node->longest - 2);
    if (reach > DISTANCE_MAX || !is_anchored(parts[0]) || !is_anchored(parts[1]))
        return false;
    add_plan(filter, matcher_plan(matcher, parts[0]), ANCHOR_LANES);
    add_plan(filter, matcher_plan(matcher, parts[1]), PARTNER_LANES);
    PieceDistance side = {!node->ordered || partner < anchor, !node->ordered || partner > anchor};
    filter->possible = (PieceDistance){side.before * reach, side.after * reach};
    if (node->child_count == 2 && parts[0]->postings_only && parts[1]->postings_only &&
        !segment_has_seams(matcher->segment))
        filter->certain =
            (PieceDistance){side.before * (node->slop + 1), side.after * (node->slop + 1)};
    return true;
}

bool proximity_filter_init(ProximityFilter *filter, Matcher *matcher, const QueryNode *node)
{
    /* With all 128 continuing bytes in use, the tables cannot tell a final byte from byte 0. */
    uint32_t continuers = CODE_BYTE_VALUES - matcher->stoppers;
    if (!vector_uses_512 || continuers >= PROXIMITY_TABLE_SIZE ||
        matcher->query->corpus == CORPUS_NGRAMS)
        return false;
    *filter =
        (ProximityFilter){.continuers = continuers, .match_bytes = node->longest * TOKEN_BYTES_MAX};
    return (node->kind == NODE_PHRASE && init_phrase(filter, matcher, node)) ||
           (node->kind == NODE_NEAR && init_near(filter, matcher, node));
}

#ifdef VECTOR_512
VECTOR_512 ALWAYS_INLINE __m512i bytes_of(uint32_t byte)
{
    return _mm512_set1_epi8((char)byte);
}

VECTOR_512 ALWAYS_INLINE __m512i look_up(const uint8_t table[PROXIMITY_TABLE_SIZE], __m512i bytes)
{
    return _mm512_permutex2var_epi8(_mm512_loadu_si512(table), bytes,
                                    _mm512_loadu_si512(table + WIDE_BYTES));
}

/* Loads the bytes at `block` as indexes into `middle` or `first`. Bytes outside the mask `within`
 * are treated as ending a code. */
VECTOR_512 ALWAYS_INLINE __m512i leading_bytes(const ProximityFilter *filter, const char *block,
                                               uint64_t within)
{
    __m512i final = bytes_of(filter->continuers);
    return _mm512_mask_min_epu8(final, within, _mm512_loadu_si512(block), final);
}

/* Each mask has a bit for each byte of a block, which is set if such a code ends there. */
typedef struct {
    uint64_t ends; /* of any code */
    uint64_t anchors;
    uint64_t partners;
    uint64_t exact_anchors;
    uint64_t exact_partners;
} CodeMasks;

/* `within` marks the bytes that are in the field. `led` marks those whose previous byte is in it
 * too, and `led_twice` those whose previous two are. */
VECTOR_512 ALWAYS_INLINE CodeMasks find_codes(const ProximityFilter *filter, const char *block,
                                              uint64_t within, uint64_t led, uint64_t led_twice)
{
    __m512i bytes = _mm512_loadu_si512(block);
    __m512i by_top =
        _mm512_mask_mov_epi8(bytes_of(filter->last_by_top[0]), _mm512_movepi8_mask(bytes),
                             bytes_of(filter->last_by_top[1]));
    __m512i lanes = _mm512_and_si512(
        _mm512_and_si512(look_up(filter->last, bytes), by_top),
        _mm512_and_si512(look_up(filter->middle, leading_bytes(filter, block - 1, led)),
                         look_up(filter->first, leading_bytes(filter, block - 2, led_twice))));
    uint64_t ends = within & _mm512_cmpge_epu8_mask(bytes, bytes_of(filter->continuers));
    return (CodeMasks){ends, ends & _mm512_test_epi8_mask(lanes, bytes_of(ANCHOR_LANES)),
                       ends & _mm512_test_epi8_mask(lanes, bytes_of(PARTNER_LANES)),
                       ends & _mm512_test_epi8_mask(lanes, bytes_of(ANCHOR_LANES & EXACT_LANES)),
                       ends & _mm512_test_epi8_mask(lanes, bytes_of(PARTNER_LANES & EXACT_LANES))};
}

/* A mask of the last `count` bytes of a block. */
VECTOR_512 ALWAYS_INLINE uint64_t last_bytes(ptrdiff_t count)
{
    return ~wide_first((size_t)MAX(WIDE_BYTES - count, 0));
}

typedef struct {
    bool possible;
    bool certain;
} Verdict;

/* Looks for the partner on both sides of `place`, where the anchor may end. */
VECTOR_512 ALWAYS_INLINE Verdict classify_place(const ProximityFilter *filter, Span field,
                                                const char *place)
{
    const unsigned top = WIDE_BYTES - 1;
    ptrdiff_t so_far = place + 1 - field.begin;
    CodeMasks left = find_codes(filter, place - top, last_bytes(so_far), last_bytes(so_far - 1),
                                last_bytes(so_far - 2));
    CodeMasks right = find_codes(filter, place + 1, wide_first((size_t)(field.end - place - 1)),
                                 UINT64_MAX, UINT64_MAX);
    /* The masks are compressed to one bit for each piece. The anchor's neighbour is then the top
     * bit on the left side, and bit 0 on the right side. */
    unsigned unused = (WIDE_BYTES + 1 - (unsigned)__builtin_popcountll(left.ends)) & top;
    uint64_t earlier = left.ends & UINT64_MAX >> 1;
    uint64_t possible =
        (_pext_u64(left.partners, earlier) << unused & last_bytes(filter->possible.before)) |
        (_pext_u64(right.partners, right.ends) & wide_first(filter->possible.after));
    uint64_t certain =
        (_pext_u64(left.exact_partners, earlier) << unused & last_bytes(filter->certain.before)) |
        (_pext_u64(right.exact_partners, right.ends) & wide_first(filter->certain.after));
    return (Verdict){(left.anchors >> top) & (possible != 0),
                     (left.exact_anchors >> top) & (certain != 0)};
}

/* Returns true if the story certainly matches. Otherwise it sets `first_possible` to the first
 * place where the story may match, or to NULL if there is none. */
VECTOR_512 static bool search_512(const ProximityFilter *filter, const Matcher *matcher,
                                  const char **first_possible)
{
    Span text = matcher_text(matcher);
    __m512i anchor_lanes = bytes_of(ANCHOR_LANES);
    const char *first = NULL;
    uint64_t led = ~UINT64_C(1);
    for (const char *block = text.begin; block < text.end; block += WIDE_BYTES, led = UINT64_MAX) {
        uint64_t places = _mm512_test_epi8_mask(
            _mm512_and_si512(look_up(filter->last, _mm512_loadu_si512(block)), anchor_lanes),
            look_up(filter->middle, leading_bytes(filter, block - 1, led)));
        if (G_LIKELY(!places))
            continue;
        for (places &= wide_first((size_t)(text.end - block)); places; places &= places - 1) {
            const char *place = block + __builtin_ctzll(places);
            Verdict verdict = classify_place(filter, matcher_field(matcher, place), place);
            if (verdict.certain)
                return true;
            first = verdict.possible && !first ? place : first;
        }
        if (first && !filter->certain.before && !filter->certain.after)
            break;
    }
    *first_possible = first;
    return false;
}
#endif

/* Without AVX-512, a match is possible anywhere in the story. */
static bool search(G_GNUC_UNUSED const ProximityFilter *filter, const Matcher *matcher,
                   const char **first_possible)
{
    *first_possible = matcher_text(matcher).begin;
    return false;
}

bool proximity_filter_matches(const ProximityFilter *filter, Matcher *matcher,
                              const QueryNode *node)
{
    Span text = matcher_text(matcher);
    const char *first_possible = NULL;
    if (!query_context_spend(matcher->context, (size_t)(text.end - text.begin) / 2))
        return false;
    if (VECTOR_BEST(search)(filter, matcher, &first_possible))
        return true;
    if (!first_possible)
        return false;
    text.begin = first_possible - MIN(filter->match_bytes, (size_t)(first_possible - text.begin));
    return spans_exist(matcher, node, text);
}
