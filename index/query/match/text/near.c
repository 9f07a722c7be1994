#include "index/query/match/text/near.h"

#include "index/query/limits.h"

#include <xxhash.h>

enum {
    /* With so few operands, an arrangement is seldom reached twice, so none is remembered. */
    FEW_OPERANDS = 3,
    /* near_visit_operands first allows this much slop, and then this many times as much. */
    SLOP_STEP = 8,
};

/* A partial match: some of the operands, placed around the rarest. Offsets count from the start of
 * Near.window. */
typedef struct {
    uint64_t placed; /* a bit for each operand */
    uint32_t begin;
    uint32_t end;
    uint64_t slop; /* how many more tokens may be skipped */
} Arrangement;

typedef struct {
    Matcher *matcher;
    const QueryNode *node;
    size_t rarest;                 /* the operand around whose matches the others are placed */
    uint64_t slop;                 /* the node's, or less */
    const uint32_t *token_offsets; /* from number_tokens, or NULL */
    OperandFinder find_operand;
    SpanVisitor visit;
    void *data;

    /* The state for one match of the rarest operand. The matches of operand i are the context's
     * operand_spans from first[i] up to first[i + 1]. */
    Span window;
    size_t first[LIMIT_NEAR_OPERANDS + 1];
    GHashTable *tried;
    Reservation tried_reservation;
} Near;

static guint arrangement_hash(gconstpointer arrangement)
{
    return (guint)XXH3_64bits(arrangement, sizeof(Arrangement));
}

static gboolean arrangement_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Arrangement)) == 0;
}

static bool is_new(Near *near, const Arrangement *arrangement)
{
    if (near->node->child_count <= FEW_OPERANDS)
        return true;
    if (!near->tried)
        near->tried = g_hash_table_new_full(arrangement_hash, arrangement_equal, g_free, NULL);
    if (g_hash_table_size(near->tried) >= LIMIT_NEAR_ARRANGEMENTS)
        query_context_fail(near->matcher->context, ERROR_USAGE,
                           "a story holds the terms of a NEAR in more than %d arrangements; "
                           "use fewer terms or a shorter distance",
                           LIMIT_NEAR_ARRANGEMENTS);
    /* An arrangement costs about twice its size again in the table and in malloc's overhead. */
    query_context_reserve(near->matcher->context, &near->tried_reservation,
                          3 * sizeof *arrangement * g_hash_table_size(near->tried));
    return g_hash_table_add(near->tried, g_memdup2(arrangement, sizeof *arrangement));
}

/* A seam counts as `at_most` tokens. */
static uint64_t count_tokens(Matcher *matcher, Span codes, uint64_t at_most)
{
    uint64_t tokens = 0;
    Span piece = {codes.begin, codes.begin};
    while (piece.end < codes.end && tokens < at_most) {
        piece = piece_after(matcher, codes, piece.end);
        uint8_t flags = piece_flags(matcher, piece);
        tokens = form_is_seam(flags) ? at_most : tokens + ((flags & FORM_TOKEN) != 0);
    }
    query_context_spend(matcher->context, (size_t)(piece.end - codes.begin));
    return tokens;
}

/* For each piece of the story, by its offset in the text, how many tokens come before it. A seam
 * counts as more than any slop. The array lives in the context's scratch arena. */
static const uint32_t *number_tokens(Matcher *matcher)
{
    Span text = matcher_text(matcher);
    size_t length = (size_t)(text.end - text.begin);
    uint32_t *offsets = ARENA_ZEROS(&matcher->context->scratch, uint32_t, length + 1);
    uint32_t tokens = 0;
    for (Span piece = {text.begin, text.begin}; piece.end < text.end;) {
        piece = piece_after(matcher, text, piece.end);
        uint8_t flags = piece_flags(matcher, piece);
        tokens += form_is_seam(flags) ? LIMIT_NEAR_DISTANCE + 1 : (flags & FORM_TOKEN) != 0;
        offsets[piece.end - text.begin] = tokens;
    }
    query_context_spend(matcher->context, length);
    return offsets;
}

/* How many tokens a gap has. Any number above `slop` may stand for a larger one. */
static uint64_t measure_gap(const Near *near, Span gap, uint64_t slop)
{
    if (!near->token_offsets)
        return count_tokens(near->matcher, gap, slop + 1);
    const char *text = matcher_text(near->matcher).begin;
    return near->token_offsets[gap.end - text] - near->token_offsets[gap.begin - text];
}

/* Adds a match of an operand to the left or the right of an arrangement. Returns false if it
 * overlaps or is too far away. In an ordered NEAR, the operands on the right are placed first. */
static bool extend(const Near *near, Arrangement *arrangement, size_t operand, Span match)
{
    uint32_t begin = (uint32_t)(match.begin - near->window.begin);
    uint32_t end = (uint32_t)(match.end - near->window.begin);
    bool right = near->node->ordered ? operand > near->rarest : begin >= arrangement->end;
    uint32_t gap_begin = right ? arrangement->end : end;
    uint32_t gap_end = right ? begin : arrangement->begin;
    if (gap_end < gap_begin)
        return false;
    Span gap = {near->window.begin + gap_begin, near->window.begin + gap_end};
    uint64_t between = measure_gap(near, gap, arrangement->slop);
    if (between > arrangement->slop)
        return false;
    arrangement->placed |= UINT64_C(1) << operand;
    arrangement->begin = MIN(arrangement->begin, begin);
    arrangement->end = MAX(arrangement->end, end);
    arrangement->slop -= between;
    return true;
}

static bool may_come_next(const Near *near, uint64_t placed, size_t placed_count, size_t operand)
{
    if (!near->node->ordered)
        return !(placed >> operand & 1);
    size_t count = near->node->child_count;
    size_t rightwards = near->rarest + placed_count;
    return operand == (rightwards < count ? rightwards : count - placed_count - 1);
}

static bool arrange(Near *near, Arrangement so_far, size_t placed_count)
{
    QueryContext *context = near->matcher->context;
    if (placed_count == near->node->child_count) {
        Span match = {near->window.begin + so_far.begin, near->window.begin + so_far.end};
        return near->visit(match, near->data);
    }
    for (size_t operand = 0; operand < near->node->child_count; operand++) {
        if (!may_come_next(near, so_far.placed, placed_count, operand))
            continue;
        for (size_t i = near->first[operand]; i < near->first[operand + 1]; i++) {
            Arrangement next = so_far;
            if (!query_context_spend(context, WORK_STEP))
                return false;
            if (extend(near, &next, operand, BUFFER_ITEMS(&context->operand_spans, Span)[i]) &&
                is_new(near, &next) && !arrange(near, next, placed_count + 1))
                return false;
        }
    }
    return true;
}

static bool append_span(Span match, void *buffer)
{
    BUFFER_PUSH((Buffer *)buffer, Span, match);
    return true;
}

/* Finds the other operands around `anchor`, and sets the window to cover all their matches. Returns
 * false if an operand has none. */
static bool gather(Near *near, Span anchor)
{
    const QueryNode *node = near->node;
    uint64_t longest = node->longest - (node->slop - near->slop);
    Span around =
        matcher_around(near->matcher, anchor, longest - node->children[near->rarest]->longest);
    Buffer *spans = &near->matcher->context->operand_spans;
    near->first[0] = BUFFER_COUNT(spans, Span);
    for (size_t operand = 0; operand < node->child_count; operand++) {
        Span region = around;
        if (node->ordered)
            region = operand < near->rarest ? (Span){around.begin, anchor.begin}
                                            : (Span){anchor.end, around.end};
        if (operand != near->rarest) {
            /* An operand that is itself a NEAR also uses operand_spans. Its matches are therefore
             * gathered on the other stack, and then moved. */
            Buffer *found = &near->matcher->context->match_spans;
            size_t base = found->length;
            near->find_operand(near->matcher, node->children[operand], region, append_span, found);
            if (found->length == base)
                return false;
            buffer_append(spans, found->data + base, found->length - base);
            found->length = base;
        }
        near->first[operand + 1] = BUFFER_COUNT(spans, Span);
    }
    near->window = anchor;
    for (size_t i = near->first[0]; i < near->first[node->child_count]; i++) {
        near->window.begin = MIN(near->window.begin, BUFFER_ITEMS(spans, Span)[i].begin);
        near->window.end = MAX(near->window.end, BUFFER_ITEMS(spans, Span)[i].end);
    }
    return true;
}

static bool visit_around(Span anchor, void *data)
{
    Near *near = data;
    QueryContext *context = near->matcher->context;
    size_t base = context->operand_spans.length;
    bool more = true;
    if (gather(near, anchor)) {
        Arrangement alone = {.placed = UINT64_C(1) << near->rarest,
                             .begin = (uint32_t)(anchor.begin - near->window.begin),
                             .end = (uint32_t)(anchor.end - near->window.begin),
                             .slop = near->slop};
        more = arrange(near, alone, 1);
        if (near->tried)
            reservation_clear(&near->tried_reservation);
        g_clear_pointer(&near->tried, g_hash_table_unref);
    }
    context->operand_spans.length = base;
    return more && !context->failure;
}

/* The fields are set one by one, as zeroing `first` would cost more than most searches. */
static void near_init(Near *near, Matcher *matcher, const QueryNode *node,
                      OperandFinder find_operand, SpanVisitor visit, void *data)
{
    near->matcher = matcher;
    near->node = node;
    near->rarest = matcher_plan(matcher, node)->rarest;
    near->slop = node->slop;
    near->token_offsets = NULL;
    near->find_operand = find_operand;
    near->visit = visit;
    near->data = data;
    near->tried = NULL;
    near->tried_reservation = (Reservation){0};
}

bool near_visit(Matcher *matcher, const QueryNode *node, Span region, OperandFinder find_operand,
                SpanVisitor visit, void *data)
{
    Near near;
    near_init(&near, matcher, node, find_operand, visit, data);
    return find_operand(matcher, node->children[near.rarest], region, visit_around, &near);
}

typedef struct {
    Near near;
    SpanVisitor visit;
    void *data;
} OperandSearch;

/* Common words are usually close by, so the text is searched outwards in growing windows. */
static bool has_arrangement(Near *near, Span anchor)
{
    for (uint64_t slop = SLOP_STEP;; slop *= SLOP_STEP) {
        near->slop = MIN(slop, near->node->slop);
        if (!visit_around(anchor, near))
            return true;
        if (near->slop == near->node->slop)
            return false;
    }
}

static bool visit_if_arranged(Span match, void *data)
{
    OperandSearch *search = data;
    bool is_arranged = has_arrangement(&search->near, match);
    return !search->near.matcher->context->failure &&
           (!is_arranged || search->visit(match, search->data));
}

void near_visit_operands(Matcher *matcher, const QueryNode *node, OperandFinder find_operand,
                         SpanVisitor visit, void *data)
{
    OperandSearch search;
    near_init(&search.near, matcher, node, find_operand, span_stop_at_first, NULL);
    search.visit = visit;
    search.data = data;
    ArenaMark mark = matcher->context->scratch.top;
    if (node->slop > SLOP_STEP)
        search.near.token_offsets = number_tokens(matcher);
    for (size_t operand = 0; operand < node->child_count; operand++) {
        search.near.rarest = operand;
        if (!find_operand(matcher, node->children[operand], matcher_text(matcher),
                          visit_if_arranged, &search))
            break;
    }
    matcher->context->scratch.top = mark;
}
