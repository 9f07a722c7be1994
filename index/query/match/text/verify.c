#include "index/query/match/text/verify.h"

#include "base/bitmap.h"
#include "index/query/match/text/proximity_filter.h"
#include "index/query/match/text/story_match.h"

enum {
    BATCH = 256,
    LISTED_AT_ONCE = 4 * BATCH,
    READ_AHEAD = 8,
    FILTERED_STORIES_MIN = 2, /* setting a proximity filter up costs as much as reading a story */
    PAIRS_MAX = 8,            /* more pairs would rule out hardly any more stories */
    /* The most combinations of terms that are probed for one pair. A stem or a long prefix has
     * about this many terms. */
    PAIR_TERMS = 4,
};

/* Two neighbouring atoms, as the hashes of each combination of their terms. */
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
    NumberList first = matcher_terms(matcher, &atoms[0]);
    NumberList second = matcher_terms(matcher, &atoms[1]);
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

/* Finds pairs of neighbouring words that every match of the node must contain. */
static void find_pairs(Matcher *matcher, const QueryNode *node, Pairs *pairs)
{
    for (size_t i = 0; i + 1 < node->atom_count && pairs->count < PAIRS_MAX; i++)
        add_pair(matcher, &node->atoms[i], pairs);
    for (size_t i = 0; node->kind == NODE_NEAR && i < node->child_count; i++)
        find_pairs(matcher, node->children[i], pairs);
    if (node_narrows_child(node))
        find_pairs(matcher, node->children[0], pairs);
}

/* Keeps the stories of a batch that may contain the pair, and returns how many. */
static size_t keep_with_pair(const Segment *segment, const Pair *pair, uint32_t *batch,
                             size_t count)
{
    bool may_hold[BATCH];
    memset(may_hold, false, count);
    for (size_t choice = 0; choice < pair->count; choice++)
        stories_note_pair(segment, batch, count, pair->first[choice], pair->second[choice],
                          may_hold);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        batch[kept] = batch[i];
        kept += may_hold[i];
    }
    return kept;
}

/* Writes the stories that match to `matches`, and returns how many. `matches` may overlap `batch`
 * if it does not start after it. While one story is read, later ones are prefetched. */
static size_t read_batch(Matcher *matcher, const QueryNode *node, const uint32_t *batch,
                         size_t count, uint32_t *matches)
{
    StoryCodes codes[BATCH];
    matcher_prepare(matcher);
    stories_codes(matcher->segment, batch, count, codes);
    ProximityFilter filter;
    bool filtered = count >= FILTERED_STORIES_MIN && proximity_filter_init(&filter, matcher, node);
    size_t kept = 0;
    for (size_t i = 0, fetched = 0; i < count; i++) {
        for (; fetched < MIN(i + READ_AHEAD, count); fetched++)
            story_prefetch(&codes[fetched]);
        matcher_open_codes(matcher, batch[i], codes[i]);
        matches[kept] = batch[i];
        kept += filtered ? proximity_filter_matches(&filter, matcher, node)
                         : story_matches(matcher, node);
    }
    return kept;
}

static int8_t evaluate_node(Matcher *matcher, uint32_t story, const void *node)
{
    matcher_open_story(matcher, story);
    return (int8_t)story_matches(matcher, node);
}

/* Works as verify_list does, for a node that tests tone. */
static size_t verify_with_tone(Matcher *matcher, const QueryNode *node, uint32_t *stories,
                               size_t count)
{
    g_autofree int8_t *matches = g_new(int8_t, count);
    matcher_prepare(matcher);
    tone_evaluate_stories(matcher, stories, count, evaluate_node, node, matches);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        stories[kept] = stories[i];
        kept += matches[i] != 0;
    }
    return kept;
}

size_t verify_list(Matcher *matcher, const QueryNode *node, uint32_t *stories, size_t count)
{
    if (node->has_tone && count > 0)
        return verify_with_tone(matcher, node, stories, count);
    Pairs pairs;
    pairs.count = 0;
    if (count > 0 && segment_has_pairs(matcher->segment))
        find_pairs(matcher, node, &pairs);
    size_t kept = 0;
    for (size_t done = 0; done < count; done += BATCH) {
        size_t left = MIN(count - done, BATCH);
        if (!query_context_spend(matcher->context, left * WORK_STEP))
            break;
        for (size_t i = 0; i < pairs.count; i++)
            left = keep_with_pair(matcher->segment, &pairs.pairs[i], stories + done, left);
        if (left > 0)
            kept += read_batch(matcher, node, stories + done, left, stories + kept);
    }
    return kept;
}

size_t verify_bitmap(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories)
{
    uint32_t listed[LISTED_AT_ONCE + SET_BITS_SURPLUS];
    size_t matches = 0;
    while (range.begin < range.end && !matcher->context->failure) {
        size_t count = set_bits_list(stories, &range, LISTED_AT_ONCE, listed);
        for (size_t i = 0; i < count; i++)
            bitmap_clear(stories, listed[i]);
        count = verify_list(matcher, node, listed, count);
        bitmap_set_all(stories, listed, count);
        matches += count;
    }
    return matches;
}
