#include "index/query/match/text/phrase_match.h"

#include "base/vector.h"
#include "index/query/match/text/lead.h"
#include "index/query/match/text/token_boundary.h"

/* Moves `token` to the next or the previous token, over any gap but a seam. Returns whether the
 * atom accepts it. */
ALWAYS_INLINE bool step(Matcher *matcher, const Atom *atom, Span field, bool forward, Span *token)
{
    while (forward ? token->end < field.end : token->begin > field.begin) {
        *token = forward ? piece_after(matcher, field, token->end)
                         : piece_before(matcher, field, token->begin);
        uint32_t form = piece_form(matcher, *token);
        if (matcher_accepts(matcher, atom, form))
            return !atom->has_boundary_rules ||
                   token_boundaries_match(matcher, atom, field, *token);
        if (form_flags(&matcher->forms, form) & (FORM_TOKEN | FORM_SEAM))
            return false;
    }
    return false;
}

static inline bool ends_with_lead(TextFields fields)
{
    return (fields & FIELD_BODY) == FIELD_LEAD;
}

/* Whether the anchor's phrase stands around `token`, which has the anchor's form. */
ALWAYS_INLINE bool complete_phrase(Matcher *matcher, const Anchor *anchor, Span field, Span token,
                                   Span *match)
{
    const QueryNode *phrase = anchor->phrase;
    if (!(phrase->fields & (token.begin < matcher->codes.body.data ? FIELD_TITLE : FIELD_BODY)))
        return false;
    Span last = token;
    for (size_t i = anchor->atom + 1; i < phrase->atom_count; i++)
        if (!step(matcher, &phrase->atoms[i], field, true, &last))
            return false;
    Span first = token;
    for (size_t i = anchor->atom; i > 0; i--)
        if (!step(matcher, &phrase->atoms[i - 1], field, false, &first))
            return false;
    *match = (Span){first.begin, last.end};
    if (G_UNLIKELY(ends_with_lead(phrase->fields)) && last.end > lead_end(matcher))
        return false;
    const Atom *own = &phrase->atoms[anchor->atom];
    if (own->has_boundary_rules && !token_boundaries_match(matcher, own, field, token))
        return false;
    /* A row of n-grams matches only a phrase that covers all of it. */
    return matcher->query->corpus != CORPUS_NGRAMS ||
           story_words(matcher->segment, matcher->story) == phrase->atom_count;
}

ALWAYS_INLINE const Anchor *first_anchor_from(const TextPlan *plan, uint32_t form)
{
    const Anchor *found = plan->anchors;
    for (size_t count = plan->anchor_count; count > 1; count -= count / 2)
        found += found[count / 2 - 1].form < form ? count / 2 : 0;
    return found;
}

/* Visits the phrases anchored by the code whose last byte is at `place`, if one ends there. */
ALWAYS_INLINE bool visit_place(Matcher *matcher, const TextPlan *plan, const char *place,
                               SpanVisitor visit, void *data)
{
    if (!code_ends_at(matcher->stoppers, place))
        return true;
    Span field = matcher_field(matcher, place);
    Span token = piece_before(matcher, field, place + 1);
    uint32_t form = piece_form(matcher, token);
    const Anchor *end = plan->anchors + plan->anchor_count;
    for (const Anchor *anchor = first_anchor_from(plan, form); anchor < end && anchor->form == form;
         anchor++) {
        Span match;
        if (!query_context_spend(matcher->context, WORK_STEP + anchor->phrase->atom_count))
            return false;
        if (complete_phrase(matcher, anchor, field, token, &match) && !visit(match, data))
            return false;
    }
    return true;
}

VECTOR_CLONES bool phrases_visit(Matcher *matcher, const QueryNode *node, Span region,
                                 SpanVisitor visit, void *data)
{
    const TextPlan *plan = matcher_plan(matcher, node);
    if (!(plan->fields & FIELD_TITLE))
        region.begin = MAX(region.begin, matcher->codes.body.data);
    if (!(plan->fields & FIELD_REST)) {
        const char *end = plan->fields & FIELD_LEAD ? lead_end(matcher) : matcher->codes.body.data;
        region.end = MIN(region.end, end);
    }
    if (plan->anchor_count == 0 || region.begin >= region.end)
        return true;
    if (!query_context_spend(matcher->context, WORK_STEP + (size_t)(region.end - region.begin) / 2))
        return false;
    /* code_set_find expects another code before each code. If the story has no labels, this may be
     * the first code of the segment, so it is checked directly. */
    if (region.begin == matcher->codes.labels.data &&
        !visit_place(matcher, plan, region.begin++, visit, data))
        return false;
    while (region.begin < region.end) {
        CodeSetHits hits = code_set_find(&plan->codes, region.begin, region.end);
        for (uint64_t places = hits.places; places; places &= places - 1)
            if (!visit_place(matcher, plan, hits.block + __builtin_ctzll(places), visit, data))
                return false;
        region.begin = hits.block + CODE_SET_BLOCK;
    }
    return true;
}
