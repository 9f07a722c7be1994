#include "index/query/match/postings/boolean.h"

#include "base/bitmap.h"
#include "base/vector.h"
#include "index/query/match/postings/intersection.h"
#include "index/query/match/text/verify.h"

/* Many functions here take `output`, a bitmap that they may overwrite and return as their result.
 * They may instead return a bitmap that lies in the segment, which saves a copy. */

static const StorySet NO_STORIES = {NULL, 0};

static StorySet candidates_of(Matcher *matcher, const QueryNode *node, uint64_t *output);
static StorySet match(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                      StoryRange range, uint64_t *output);
static size_t verify(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories);

/* Computes a & b, or a & ~b if `flip_b` is all ones. `out` may be one of the inputs. */
VECTOR_CLONES static void bits_and(uint64_t *out, const uint64_t *a, const uint64_t *b,
                                   uint64_t flip_b, size_t words)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i++)
        out[i] = a[i] & (b[i] ^ flip_b);
}

VECTOR_CLONES static void bits_or(uint64_t *out, const uint64_t *other, size_t words)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i++)
        out[i] |= other[i];
}

static size_t least_of(size_t a, size_t b)
{
    return MIN(a, b);
}

static size_t words_of(const Matcher *matcher)
{
    return bitmap_words(matcher->stories);
}

static uint64_t *new_bitmap(Matcher *matcher, Arena *arena)
{
    query_context_spend(matcher->context, WORK_STEP + words_of(matcher));
    return ARENA_ARRAY(arena, uint64_t, words_of(matcher));
}

static uint64_t *cleared(const Matcher *matcher, uint64_t *output)
{
    return memset(output, 0, words_of(matcher) * sizeof *output);
}

static StorySet complement(const Matcher *matcher, StorySet set, uint64_t *output)
{
    size_t words = words_of(matcher);
    const uint64_t *bits = set.bound ? set.bits : cleared(matcher, output);
    for (size_t i = 0; i < words; i++)
        output[i] = ~bits[i];
    output[words - 1] &= UINT64_MAX >> (words * BITMAP_WORD_BITS - matcher->stories);
    return (StorySet){output, matcher->stories};
}

static StorySet intersect(const Matcher *matcher, StorySet a, StorySet b, uint64_t *output)
{
    if (a.bound == 0 || b.bound == 0)
        return NO_STORIES;
    bits_and(output, a.bits, b.bits, 0, words_of(matcher));
    return (StorySet){output, MIN(a.bound, b.bound)};
}

/* If `among.bits` is NULL, it stands for all stories. */
static StorySet restrict_to(const Matcher *matcher, StorySet set, StorySet among, uint64_t *output)
{
    return among.bits ? intersect(matcher, set, among, output) : set;
}

/* A union that is built in `output`. While it holds only one dense term, it points at that term's
 * bitmap in the segment instead. */
typedef struct {
    StorySet set;
    uint64_t *output;
} Union;

/* Makes the union writable, by moving it to `output` if it is not there yet. */
static uint64_t *union_open(const Matcher *matcher, Union *all)
{
    if (all->set.bound == 0)
        cleared(matcher, all->output);
    else if (all->set.bits != all->output)
        memcpy(all->output, all->set.bits, words_of(matcher) * sizeof *all->output);
    all->set.bits = all->output;
    return all->output;
}

static void union_add(Matcher *matcher, Union *all, const Postings *postings)
{
    if (postings->count == 0 || !query_context_spend(matcher->context, WORK_STEP + postings->count))
        return;
    if (all->set.bound == 0 && postings->bitmap)
        all->set.bits = postings->bitmap;
    else
        postings_add_to(postings, union_open(matcher, all));
    all->set.bound += postings->count;
}

static void union_add_atom(Matcher *matcher, Union *all, const Atom *atom)
{
    if (atom->kind == ATOM_TERM) {
        union_add(matcher, all, matcher_postings(matcher, atom));
        return;
    }
    NumberList terms = matcher_terms(matcher, atom);
    for (size_t i = 0; i < terms.count; i++) {
        Postings postings = dictionary_postings(matcher->segment, terms.items[i]);
        union_add(matcher, all, &postings);
    }
}

static StorySet stories_with_atom(Matcher *matcher, const Atom *atom, uint64_t *output)
{
    Union all = {.output = output};
    union_add_atom(matcher, &all, atom);
    return all.set;
}

static StorySet candidates_of_any(Matcher *matcher, const QueryNode *node, uint64_t *output)
{
    uint64_t *other = new_bitmap(matcher, &matcher->context->scratch);
    Union all = {.output = output};
    for (size_t i = 0; i < node->child_count; i++) {
        const QueryNode *child = node->children[i];
        if (child->atom_count == 1) {
            union_add_atom(matcher, &all, child->atoms);
            continue;
        }
        StorySet set = candidates_of(matcher, child, other);
        if (set.bound > 0)
            bits_or(union_open(matcher, &all), set.bits, words_of(matcher));
        all.set.bound += set.bound;
    }
    return all.set;
}

static StorySet candidates_of_all(Matcher *matcher, const QueryNode *node, uint64_t *output)
{
    StorySet set = candidates_of(matcher, node->children[0], output);
    if (set.bound == 0)
        return set;
    uint64_t *other = new_bitmap(matcher, &matcher->context->scratch);
    for (size_t i = 1; i < node->child_count && set.bound > 0; i++)
        set = intersect(matcher, set, candidates_of(matcher, node->children[i], other), output);
    return set;
}

/* The postings of a phrase's atom, or NULL for a wildcard. */
static const Postings *postings_of(Matcher *matcher, const QueryNode *phrase, size_t atom)
{
    return phrase->atoms[atom].kind == ATOM_TERM ? matcher_phrase_postings(matcher, phrase, atom)
                                                 : NULL;
}

/* Narrows `set` to the candidates of a phrase or a NEAR; its `bits` are NULL while it is all
 * stories. */
static StorySet narrow_by_parts(Matcher *matcher, const QueryNode *node, StorySet set,
                                uint64_t *output)
{
    ArenaMark mark = matcher->context->scratch.top;
    uint64_t *other = new_bitmap(matcher, &matcher->context->scratch);
    for (size_t i = 0; i < node->atom_count && set.bound > 0; i++) {
        const Atom *atom = &node->atoms[i];
        const Postings *postings = postings_of(matcher, node, i);
        if (atom->kind == ATOM_ANY)
            continue;
        Union next = {.output = set.bits ? other : output};
        if (postings)
            union_add(matcher, &next, postings);
        else
            union_add_atom(matcher, &next, atom);
        set = restrict_to(matcher, next.set, set, output);
    }
    for (size_t i = 0; i < node->child_count && set.bound > 0; i++) {
        const QueryNode *child = node->children[i];
        if (child->kind == NODE_PHRASE || child->kind == NODE_NEAR)
            set = narrow_by_parts(matcher, child, set, output);
        else
            set = restrict_to(matcher, candidates_of(matcher, child, set.bits ? other : output),
                              set, output);
    }
    matcher->context->scratch.top = mark;
    return set;
}

/* Returns every story that may match, using postings alone. If matcher_postings_decide, these are
 * exactly the stories that match. */
static StorySet candidates_of(Matcher *matcher, const QueryNode *node, uint64_t *output)
{
    if (!query_context_spend(matcher->context, WORK_STEP))
        return NO_STORIES;
    ArenaMark mark = matcher->context->scratch.top;
    StorySet set;
    if (node->atom_count == 1)
        set = stories_with_atom(matcher, node->atoms, output);
    else if (node->kind == NODE_PHRASE || node->kind == NODE_NEAR)
        set = narrow_by_parts(matcher, node, (StorySet){NULL, matcher->stories}, output);
    else if (node->kind == NODE_OR)
        set = candidates_of_any(matcher, node, output);
    else if (node->kind == NODE_AND)
        set = candidates_of_all(matcher, node, output);
    else if (node_narrows_child(node))
        set = candidates_of(matcher, node->children[0], output);
    else if (node->kind == NODE_NOT && node->postings_only)
        set = complement(matcher, candidates_of(matcher, node->children[0], output), output);
    else
        set = complement(matcher, NO_STORIES, output);
    matcher->context->scratch.top = mark;
    return set;
}

/* Takes the matches of `node` out of `stories`. */
static void remove_matches(Matcher *matcher, const QueryNode *node, StoryRange range,
                           uint64_t *stories)
{
    ArenaMark mark = matcher->context->scratch.top;
    uint64_t *output = new_bitmap(matcher, &matcher->context->scratch);
    StorySet set = match(matcher, node, stories, range, output);
    if (set.bound > 0)
        bits_and(stories, stories, set.bits, UINT64_MAX, words_of(matcher));
    matcher->context->scratch.top = mark;
}

/* Verifies an OR. A story that one alternative has matched is not read for the others, so the
 * alternatives that need no reading go first. */
static void verify_any(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories)
{
    ArenaMark mark = matcher->context->scratch.top;
    uint64_t *unmatched = new_bitmap(matcher, &matcher->context->scratch);
    memcpy(unmatched, stories, words_of(matcher) * sizeof *stories);
    for (int cheap = true; cheap >= false; cheap--)
        for (size_t i = 0; i < node->child_count; i++)
            if (matcher_postings_decide(matcher, node->children[i]) == cheap)
                remove_matches(matcher, node->children[i], range, unmatched);
    bits_and(stories, stories, unmatched, UINT64_MAX, words_of(matcher));
    matcher->context->scratch.top = mark;
}

/* Verifies an EXCEPT. In a story that is no candidate of the right side, only the left side counts,
 * and for a word that needs no reading. */
static void verify_except(Matcher *matcher, const QueryNode *node, StoryRange range,
                          uint64_t *stories)
{
    ArenaMark mark = matcher->context->scratch.top;
    uint64_t *doubtful = new_bitmap(matcher, &matcher->context->scratch);
    StorySet right = candidates_of(matcher, node->children[1], doubtful);
    if (right.bound > 0) {
        bits_and(doubtful, stories, right.bits, 0, words_of(matcher));
        bits_and(stories, stories, doubtful, UINT64_MAX, words_of(matcher));
    }
    verify(matcher, node->children[0], range, stories);
    if (right.bound > 0) {
        verify_bitmap(matcher, node, range, doubtful);
        bits_or(stories, doubtful, words_of(matcher));
    }
    matcher->context->scratch.top = mark;
}

/* Removes from `stories`, which are candidates of the node, those that do not match it. Returns an
 * upper bound on how many are left within the range. */
static size_t verify(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories)
{
    size_t bound = matcher->stories;
    if (matcher_postings_decide(matcher, node))
        return bound;
    if (node->kind == NODE_AND) {
        /* Tone costs the most, so it is verified last, when the fewest stories are left. */
        for (int tone = false; tone <= true; tone++) {
            for (size_t i = 0; i < node->child_count && bound > 0; i++) {
                if (node->children[i]->has_tone == tone)
                    bound = least_of(bound, verify(matcher, node->children[i], range, stories));
            }
        }
    } else if (node->kind == NODE_OR) {
        verify_any(matcher, node, range, stories);
    } else if (node->kind == NODE_EXCEPT) {
        verify_except(matcher, node, range, stories);
    } else if (node->kind == NODE_NOT) {
        remove_matches(matcher, node->children[0], range, stories);
    } else {
        bound = verify_bitmap(matcher, node, range, stories);
    }
    return bound;
}

static StorySet match_by_list(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                              StoryRange range, uint64_t *output)
{
    Arena *scratch = &matcher->context->scratch;
    ArenaMark mark = scratch->top;
    NumberList stories = intersection_matches(matcher, node, among, range, scratch);
    if (stories.count > 0)
        bitmap_set_all(cleared(matcher, output), stories.items, stories.count);
    scratch->top = mark;
    return (StorySet){output, stories.count};
}

static StorySet match(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                      StoryRange range, uint64_t *output)
{
    if (intersection_applies(matcher, node))
        return match_by_list(matcher, node, among, range, output);
    StorySet set = restrict_to(matcher, candidates_of(matcher, node, output),
                               (StorySet){among, matcher->stories}, output);
    if (set.bound == 0 || matcher_postings_decide(matcher, node))
        return set;
    Union own = {set, output};
    size_t left = verify(matcher, node, range, union_open(matcher, &own));
    return (StorySet){output, MIN(set.bound, left)};
}

StorySet boolean_matches(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                         StoryRange range, Arena *arena)
{
    return match(matcher, node, among, range, new_bitmap(matcher, arena));
}

StorySet boolean_and_term(Matcher *matcher, Slice text, StorySet among)
{
    uint32_t term = dictionary_find(matcher->segment, text);
    if (term == TERM_NONE || among.bound == 0)
        return NO_STORIES;
    Union all = {.output = new_bitmap(matcher, matcher->arena)};
    Postings postings = dictionary_postings(matcher->segment, term);
    union_add(matcher, &all, &postings);
    return restrict_to(matcher, all.set, among, all.output);
}

const uint64_t *boolean_not(Matcher *matcher, const uint64_t *bits)
{
    StorySet set = {bits, bits ? matcher->stories : 0};
    return complement(matcher, set, new_bitmap(matcher, matcher->arena)).bits;
}
