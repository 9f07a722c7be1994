#include "index/query/stories.h"

#include "index/bitmap.h"
#include "index/query/sift.h"
#include "index/vector.h"

/* The functions here take `room`, a bitmap that they may write and return. */

static const StorySet NO_STORIES = {NULL, 0};

static StorySet candidates_of(Matcher *matcher, const Node *node, uint64_t *room);
static StorySet match(Matcher *matcher, const Node *node, const uint64_t *among, StoryRange range,
                      uint64_t *room);

/* `out` is one of the inputs or apart from both, so no word depends on an earlier one. */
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

static size_t words_of(const Matcher *matcher)
{
    return bitmap_words(matcher->stories);
}

static uint64_t *take_room(Matcher *matcher, Arena *arena)
{
    evaluator_spend(matcher->evaluator, WORK_STEP + words_of(matcher));
    return ARENA_ARRAY(arena, uint64_t, words_of(matcher));
}

static uint64_t *cleared(const Matcher *matcher, uint64_t *room)
{
    return memset(room, 0, words_of(matcher) * sizeof *room);
}

static StorySet complement(const Matcher *matcher, StorySet set, uint64_t *room)
{
    size_t words = words_of(matcher);
    const uint64_t *bits = set.bound ? set.bits : cleared(matcher, room);
    for (size_t i = 0; i < words; i++)
        room[i] = ~bits[i];
    room[words - 1] &= UINT64_MAX >> (words * BITMAP_WORD_BITS - matcher->stories);
    return (StorySet){room, matcher->stories};
}

static StorySet intersect(const Matcher *matcher, StorySet a, StorySet b, uint64_t *room)
{
    if (a.bound == 0 || b.bound == 0)
        return NO_STORIES;
    bits_and(room, a.bits, b.bits, 0, words_of(matcher));
    return (StorySet){room, MIN(a.bound, b.bound)};
}

static StorySet restrict_to(const Matcher *matcher, StorySet set, const uint64_t *among,
                            uint64_t *room)
{
    return among ? intersect(matcher, set, (StorySet){among, matcher->stories}, room) : set;
}

/* A union that grows in `room`. A lone dense term is used where it lies. */
typedef struct {
    StorySet set;
    uint64_t *room;
} Union;

static uint64_t *union_open(const Matcher *matcher, Union *all)
{
    if (all->set.bound == 0)
        cleared(matcher, all->room);
    else if (all->set.bits != all->room)
        memcpy(all->room, all->set.bits, words_of(matcher) * sizeof *all->room);
    all->set.bits = all->room;
    return all->room;
}

static void union_add_terms(Matcher *matcher, Union *all, Numbers terms)
{
    for (size_t i = 0; i < terms.count; i++) {
        Postings postings = dictionary_postings(matcher->segment, terms.items[i]);
        if (!evaluator_spend(matcher->evaluator, WORK_STEP + postings.count))
            break;
        if (all->set.bound == 0 && postings.bitmap)
            all->set.bits = postings.bitmap;
        else
            postings_add_to(&postings, union_open(matcher, all));
        all->set.bound += postings.count;
    }
}

static StorySet holders(Matcher *matcher, Numbers terms, uint64_t *room)
{
    Union all = {.room = room};
    union_add_terms(matcher, &all, terms);
    return all.set;
}

static StorySet candidates_of_any(Matcher *matcher, const Node *node, uint64_t *room)
{
    uint64_t *other = take_room(matcher, &matcher->evaluator->scratch);
    Union all = {.room = room};
    for (size_t i = 0; i < node->child_count; i++) {
        const Node *child = node->children[i];
        if (child->atom_count == 1) {
            union_add_terms(matcher, &all, matcher_terms(matcher, &child->atoms[0]));
            continue;
        }
        StorySet set = candidates_of(matcher, child, other);
        if (set.bound > 0)
            bits_or(union_open(matcher, &all), set.bits, words_of(matcher));
        all.set.bound += set.bound;
    }
    return all.set;
}

static StorySet candidates_of_all(Matcher *matcher, const Node *node, uint64_t *room)
{
    StorySet set = candidates_of(matcher, node->children[0], room);
    if (set.bound == 0)
        return set;
    uint64_t *other = take_room(matcher, &matcher->evaluator->scratch);
    for (size_t i = 1; i < node->child_count && set.bound > 0; i++)
        set = intersect(matcher, set, candidates_of(matcher, node->children[i], other), room);
    return set;
}

static StorySet candidates_of_phrase(Matcher *matcher, const Node *node, uint64_t *room)
{
    const Atom *end = node->atoms + node->atom_count;
    for (const Atom *atom = node->atoms; atom < end; atom++)
        if (atom->kind == ATOM_TERM && matcher_terms(matcher, atom).count == 0)
            return NO_STORIES;
    StorySet set = NO_STORIES;
    for (const Atom *atom = node->atoms; atom < end; atom++) {
        if (atom->kind == ATOM_ANY)
            continue;
        ArenaMark mark = matcher->evaluator->scratch.top;
        uint64_t *other = set.bound ? take_room(matcher, &matcher->evaluator->scratch) : room;
        StorySet next = holders(matcher, matcher_terms(matcher, atom), other);
        set = set.bound ? intersect(matcher, set, next, room) : next;
        matcher->evaluator->scratch.top = mark;
        if (set.bound == 0)
            break;
    }
    return set;
}

/* Every story that may match, by postings alone: exactly those that do, if the node is plain. */
static StorySet candidates_of(Matcher *matcher, const Node *node, uint64_t *room)
{
    if (!evaluator_spend(matcher->evaluator, WORK_STEP))
        return NO_STORIES;
    ArenaMark mark = matcher->evaluator->scratch.top;
    StorySet set;
    if (node->atom_count > 0)
        set = candidates_of_phrase(matcher, node, room);
    else if (node->kind == NODE_OR)
        set = candidates_of_any(matcher, node, room);
    else if (node->kind == NODE_AND || node->kind == NODE_NEAR)
        set = candidates_of_all(matcher, node, room);
    else if (node->kind == NODE_NOT && node->plain)
        set = complement(matcher, candidates_of(matcher, node->children[0], room), room);
    else
        set = complement(matcher, NO_STORIES, room);
    matcher->evaluator->scratch.top = mark;
    return set;
}

/* Takes the matches of `node` out of `stories`. */
static void remove_matches(Matcher *matcher, const Node *node, StoryRange range, uint64_t *stories)
{
    ArenaMark mark = matcher->evaluator->scratch.top;
    uint64_t *room = take_room(matcher, &matcher->evaluator->scratch);
    StorySet set = match(matcher, node, stories, range, room);
    if (set.bound > 0)
        bits_and(stories, stories, set.bits, UINT64_MAX, words_of(matcher));
    matcher->evaluator->scratch.top = mark;
}

/* A story that one alternative has matched is not read for the others; plain ones go first. */
static void confirm_any(Matcher *matcher, const Node *node, StoryRange range, uint64_t *stories)
{
    ArenaMark mark = matcher->evaluator->scratch.top;
    uint64_t *unmatched = take_room(matcher, &matcher->evaluator->scratch);
    memcpy(unmatched, stories, words_of(matcher) * sizeof *stories);
    for (int plain = true; plain >= false; plain--)
        for (size_t i = 0; i < node->child_count; i++)
            if (node->children[i]->plain == plain)
                remove_matches(matcher, node->children[i], range, unmatched);
    bits_and(stories, stories, unmatched, UINT64_MAX, words_of(matcher));
    matcher->evaluator->scratch.top = mark;
}

/* Leaves of `stories`, which are candidates of the node, those that match it. */
static void confirm(Matcher *matcher, const Node *node, StoryRange range, uint64_t *stories)
{
    if (node->plain)
        return;
    if (node->kind == NODE_AND) {
        /* Tone is the dearest to work out. */
        for (int tone = false; tone <= true; tone++)
            for (size_t i = 0; i < node->child_count; i++)
                if (node->children[i]->has_tone == tone)
                    confirm(matcher, node->children[i], range, stories);
    } else if (node->kind == NODE_OR) {
        confirm_any(matcher, node, range, stories);
    } else if (node->kind == NODE_NOT) {
        remove_matches(matcher, node->children[0], range, stories);
    } else {
        stories_sift(matcher, node, range, stories);
    }
}

static StorySet match(Matcher *matcher, const Node *node, const uint64_t *among, StoryRange range,
                      uint64_t *room)
{
    StorySet set = restrict_to(matcher, candidates_of(matcher, node, room), among, room);
    if (set.bound == 0 || node->plain)
        return set;
    Union own = {set, room};
    confirm(matcher, node, range, union_open(matcher, &own));
    return own.set;
}

StorySet stories_matching(Matcher *matcher, const Node *node, const uint64_t *among,
                          StoryRange range, Arena *arena)
{
    return match(matcher, node, among, range, take_room(matcher, arena));
}

StorySet stories_holding(Matcher *matcher, Numbers terms, const uint64_t *among)
{
    uint64_t *room = take_room(matcher, matcher->arena);
    return restrict_to(matcher, holders(matcher, terms, room), among, room);
}

const uint64_t *stories_without(Matcher *matcher, const uint64_t *bits)
{
    StorySet set = {bits, bits ? matcher->stories : 0};
    return complement(matcher, set, take_room(matcher, matcher->arena)).bits;
}
