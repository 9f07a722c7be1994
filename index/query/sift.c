#include "index/query/sift.h"

#include "index/bitmap.h"
#include "index/query/spans.h"

enum {
    BATCH = 32,     /* stories whose memory is waited for together */
    PAIRS_MAX = 8,  /* more would rule out hardly any further story */
    PAIR_TERMS = 4, /* a stem or a long prefix has about this many, and each costs a probe */
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 8 * CACHE_LINE,
};

/* Two neighbouring atoms, as the hashes of their terms. */
typedef struct {
    uint32_t first[PAIR_TERMS];
    uint32_t second[PAIR_TERMS];
    size_t count;
} Pair;

typedef struct {
    Pair pairs[PAIRS_MAX];
    size_t count;
} Pairs;

static void add_pair(Matcher *matcher, const Atom *atoms, Pairs *pairs)
{
    if (atoms[0].kind == ATOM_ANY || atoms[1].kind == ATOM_ANY)
        return;
    Numbers first = matcher_terms(matcher, &atoms[0]);
    Numbers second = matcher_terms(matcher, &atoms[1]);
    if ((size_t)first.count * second.count > PAIR_TERMS)
        return;
    Pair *pair = &pairs->pairs[pairs->count++];
    pair->count = (size_t)first.count * second.count;
    for (size_t i = 0; i < pair->count; i++) {
        pair->first[i] =
            pair_term_hash(dictionary_text(matcher->segment, first.items[i / second.count]));
        pair->second[i] =
            pair_term_hash(dictionary_text(matcher->segment, second.items[i % second.count]));
    }
}

/* The pairs that every match of the node holds. */
static void find_pairs(Matcher *matcher, const Node *node, Pairs *pairs)
{
    for (size_t i = 0; i + 1 < node->atom_count && pairs->count < PAIRS_MAX; i++)
        add_pair(matcher, &node->atoms[i], pairs);
    for (size_t i = 0; node->kind == NODE_NEAR && i < node->child_count; i++)
        find_pairs(matcher, node->children[i], pairs);
}

/* Keeps those of a batch that may hold the pair, and returns how many. */
static size_t keep_holders(const Segment *segment, const Pair *pair, uint32_t *batch, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t story = batch[i];
        bool holds = false;
        for (size_t choice = 0; choice < pair->count; choice++)
            holds |= story_may_hold_pair(segment, story, pair->first[choice], pair->second[choice]);
        batch[kept] = story;
        kept += holds;
    }
    return kept;
}

static void read_batch(Matcher *matcher, const Node *node, const uint32_t *batch, size_t count,
                       uint64_t *stories)
{
    StoryCodes codes[BATCH];
    for (size_t i = 0; i < count; i++) {
        codes[i] = story_codes(matcher->segment, batch[i]);
        size_t length = MIN(codes[i].title.length + codes[i].body.length, PREFETCHED_BYTES);
        for (size_t offset = 0; offset < length; offset += CACHE_LINE)
            __builtin_prefetch(codes[i].title.data + offset);
    }
    for (size_t i = 0; i < count; i++) {
        matcher->story = batch[i];
        matcher->codes = codes[i];
        if (story_matches(matcher, node))
            bitmap_set(stories, batch[i]);
    }
}

/* Moves the first stories of `range` from the bitmap to the batch, and returns how many. */
static size_t take_batch(uint64_t *stories, StoryRange *range, uint32_t *batch)
{
    size_t count = 0;
    while (count < BATCH && range->begin < range->end) {
        size_t word = range->begin / BITMAP_WORD_BITS;
        size_t base = word * BITMAP_WORD_BITS;
        uint32_t end = (uint32_t)MIN(base + BITMAP_WORD_BITS, range->end);
        uint64_t wanted = stories[word] & UINT64_MAX << (range->begin - base) &
                          UINT64_MAX >> (base + BITMAP_WORD_BITS - end);
        uint64_t left = wanted;
        for (; left && count < BATCH; left &= left - 1)
            batch[count++] = (uint32_t)base + (uint32_t)__builtin_ctzll(left);
        stories[word] ^= wanted ^ left;
        range->begin = left ? batch[count - 1] + 1 : end;
    }
    return count;
}

void stories_sift(Matcher *matcher, const Node *node, StoryRange range, uint64_t *stories)
{
    uint32_t batch[BATCH];
    size_t count = take_batch(stories, &range, batch);
    if (count == 0)
        return;
    Pairs pairs;
    pairs.count = 0;
    find_pairs(matcher, node, &pairs);
    for (; count > 0 && evaluator_spend(matcher->evaluator, count * WORK_STEP);
         count = take_batch(stories, &range, batch)) {
        for (size_t i = 0; i < pairs.count; i++)
            count = keep_holders(matcher->segment, &pairs.pairs[i], batch, count);
        if (count > 0) {
            matcher_prepare(matcher);
            read_batch(matcher, node, batch, count, stories);
        }
    }
}
