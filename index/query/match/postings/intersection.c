#include "index/query/match/postings/intersection.h"

#include "base/bitmap.h"
#include "index/query/match/text/verify.h"

/* Returns the postings of the node's rarest term, or `rarest` if that is not NULL and has fewer. */
static const Postings *find_rarest(Matcher *matcher, const QueryNode *node, const Postings *rarest)
{
    for (size_t i = 0; i < node->atom_count && (!rarest || rarest->count > 0); i++) {
        const Postings *postings = matcher_phrase_postings(matcher, node, i);
        rarest = !rarest || postings->count < rarest->count ? postings : rarest;
    }
    for (size_t i = 0; i < node->child_count; i++)
        rarest = find_rarest(matcher, node->children[i], rarest);
    return rarest;
}

bool intersection_applies(Matcher *matcher, const QueryNode *node)
{
    return node->all_terms && !find_rarest(matcher, node, NULL)->bitmap;
}

typedef struct {
    Matcher *matcher;
    const Postings *rarest;
    uint64_t *scratch;
    uint32_t *stories;
    size_t count;
} Intersection;

/* Keeps the stories that hold the node's terms. With `dense` it applies the terms that have
 * bitmaps, which are cheap to probe, and otherwise the terms that have lists. */
static void narrow(Intersection *list, const QueryNode *node, bool dense)
{
    const Postings *applied = NULL;
    for (size_t i = 0; i < node->atom_count && list->count > 0; i++) {
        const Postings *postings = matcher_phrase_postings(list->matcher, node, i);
        if (postings == list->rarest || postings == applied || (postings->bitmap != NULL) != dense)
            continue;
        applied = postings;
        if (!query_context_spend(list->matcher->context, WORK_STEP + postings->count))
            list->count = 0;
        list->count = postings_keep(postings, list->stories, list->count, list->scratch);
    }
    for (size_t i = 0; i < node->child_count && list->count > 0; i++)
        narrow(list, node->children[i], dense);
}

static void verify(Intersection *list, const QueryNode *node)
{
    if (node->kind == NODE_AND) {
        for (size_t i = 0; i < node->child_count; i++)
            verify(list, node->children[i]);
    } else if (!matcher_postings_decide(list->matcher, node)) {
        list->count = verify_list(list->matcher, node, list->stories, list->count);
    }
}

/* How many of the stories come before `story`. */
static size_t count_before(const Intersection *list, uint32_t story)
{
    if (list->count == 0 || story <= list->stories[0])
        return 0;
    if (story > list->stories[list->count - 1])
        return list->count;
    return numbers_floor((NumberList){list->stories, (uint32_t)list->count}, story - 1) + 1;
}

NumberList intersection_matches(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                                StoryRange range, Arena *arena)
{
    Intersection list = {matcher, find_rarest(matcher, node, NULL), NULL, NULL, 0};
    if (list.rarest->count == 0 || !query_context_spend(matcher->context, list.rarest->count))
        return (NumberList){NULL, 0};
    list.scratch = ARENA_ARRAY(arena, uint64_t, bitmap_words(matcher->stories));
    list.stories = ARENA_ARRAY(arena, uint32_t, list.rarest->count + POSTINGS_SURPLUS);
    list.count = postings_list(list.rarest, list.stories);
    list.count = count_before(&list, range.end);
    size_t early = count_before(&list, range.begin);
    list.stories += early;
    list.count -= early;

    narrow(&list, node, true);
    if (among)
        list.count = bitmap_keep(among, list.stories, list.count);
    narrow(&list, node, false);
    verify(&list, node);
    return (NumberList){list.stories, (uint32_t)list.count};
}
