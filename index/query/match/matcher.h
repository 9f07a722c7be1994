/* One query bound to one segment: the terms, postings and forms that its atoms stand for. Each atom
 * is looked up when it is first needed, so a query whose first word is absent costs one look-up.
 * All results live in the matcher's arena. */
#pragma once

#include "index/query/match/code_set.h"
#include "index/query/parse/tree.h"
#include "index/query/support/context_internal.h"
#include "index/segment/story.h"

/* Numbers of terms, forms or stories, in ascending order. */
typedef struct {
    const uint32_t *items;
    uint32_t count;
} NumberList;

typedef struct {
    NumberList terms;   /* `items` is NULL until they are looked up */
    NumberList forms;   /* `items` is NULL until they are looked up */
    uint32_t only_term; /* `only_term` and `postings` are set only for an ATOM_TERM */
    Postings postings;
    /* Those of this atom followed by the next in its phrase. The count is 0 if there are none. */
    Postings collocation;
    const Postings *in_phrase; /* what matcher_phrase_postings gives; NULL until it is asked */
} AtomBinding;

/* A phrase is sought by its rarest atom. An anchor is one form of that atom. */
typedef struct {
    uint32_t form;
    uint32_t atom;
    const QueryNode *phrase;
} Anchor;

/* How the text is searched for a node. */
typedef struct {
    /* The anchors of a phrase, or of all the phrases among an OR's children, which one pass over
     * the text finds together. */
    CodeSet codes;
    const Anchor *anchors; /* sorted by form */
    size_t anchor_count;
    TextFields fields;

    double frequency; /* an estimate of how often the node matches, for comparison only */
    /* NEAR and AND: the index of the child with the lowest frequency */
    size_t rarest;
} TextPlan;

/* The most bytes that the codes of a token and of the gap beside it can take. */
enum {
    TOKEN_BYTES_MAX = 2 * CODE_BYTES_MAX
};

/* A stretch of a story's text, as whole codes. */
typedef struct {
    const char *begin;
    const char *end;
} Span;

/* What has been found out about a story. Each holds only while its `opening` equals
 * Matcher.openings. A story may be opened twice, because its tone is unknown the first time. */
typedef struct {
    uint64_t opening;
    const char *end;
} StoryLead;

typedef struct {
    uint64_t opening;
    bool holds;
} NodeVerdict;

typedef struct {
    QueryContext *context;
    Arena *arena;
    const Query *query;
    const Segment *segment;
    const char *name; /* of the stored segment, of which `segment` may be the rebuilt copy */
    uint32_t stories;
    uint32_t stoppers;
    AtomBinding *bindings; /* indexed by Atom.index */
    size_t expanded;       /* how many terms the wildcards have been expanded to so far */

    /* matcher_prepare sets `plans` and `forms`. */
    const TextPlan **plans; /* indexed by QueryNode.index */
    FormTable forms;
    bool has_spellings; /* whether `forms` has more than the flags */

    /* The story that is being read. */
    uint32_t story;
    StoryCodes codes;
    uint64_t openings; /* how many times a story has been opened */
    StoryLead lead;
    NodeVerdict *verdicts; /* indexed by QueryNode.index; NULL until an atleastN() is tested */
} Matcher;

/* If an older analyser made the segment, the matcher reads a rebuilt copy with the same story
 * numbers. Terms, text and tone must therefore be read from `matcher->segment`. */
void matcher_init(Matcher *matcher, QueryContext *context, Arena *arena, const Query *query,
                  const Segment *segment);

/* The terms that an atom stands for, whatever their spelling. The atom must not be ATOM_ANY. */
NumberList matcher_terms(Matcher *matcher, const Atom *atom);

/* The postings of an ATOM_TERM. Their count is 0 if the segment lacks the term. */
static inline const Postings *matcher_postings(Matcher *matcher, const Atom *atom)
{
    if (!matcher->bindings[atom->index].terms.items)
        matcher_terms(matcher, atom);
    return &matcher->bindings[atom->index].postings;
}

/* Call matcher_phrase_postings instead, which binds each phrase once. */
void matcher_bind_phrase(Matcher *matcher, const QueryNode *phrase);

/* The shortest postings that include every story in which the phrase's ATOM_TERM at `index` is part
 * of a match: the term's own, or those of a collocation with a neighbour. Two neighbours may give
 * the same pointer. */
static inline const Postings *matcher_phrase_postings(Matcher *matcher, const QueryNode *phrase,
                                                      size_t index)
{
    const AtomBinding *binding = &matcher->bindings[phrase->atoms[index].index];
    if (!binding->in_phrase)
        matcher_bind_phrase(matcher, phrase);
    return binding->in_phrase;
}

/* Whether the node's candidates all match, so that no text need be read. */
bool matcher_postings_decide(Matcher *matcher, const QueryNode *node);

/* Makes the matcher ready to read text. It must be called before any function that deals with
 * forms, plans or pieces. */
void matcher_prepare(Matcher *matcher);

/* Prepares only what it takes to tell whether a story matches a node without tone. Of `forms` that
 * is the flags, and whoever needs a spelling for it calls matcher_prepare. */
void matcher_prepare_matching(Matcher *matcher);

/* The forms, or spellings, of the atom's terms that the atom accepts. */
NumberList matcher_find_forms(Matcher *matcher, const Atom *atom);

/* Call matcher_plan instead, which makes each plan once. */
const TextPlan *matcher_make_plan(Matcher *matcher, const QueryNode *node);

static inline const TextPlan *matcher_plan(Matcher *matcher, const QueryNode *node)
{
    const TextPlan *plan = matcher->plans[node->index];
    return plan ? plan : matcher_make_plan(matcher, node);
}

/* Opens a story whose codes the caller has looked up. */
static inline void matcher_open_codes(Matcher *matcher, uint32_t story, StoryCodes codes)
{
    matcher->story = story;
    matcher->codes = codes;
    matcher->openings++;
}

static inline void matcher_open_story(Matcher *matcher, uint32_t story)
{
    matcher_open_codes(matcher, story, story_codes(matcher->segment, story));
}

/* Returns the last index whose number is at most `value`, or 0 if there is none. The list is not
 * empty. */
static inline size_t numbers_floor(NumberList numbers, uint32_t value)
{
    size_t found = 0;
    for (size_t count = numbers.count; count > 1; count -= count / 2)
        found += numbers.items[found + count / 2] <= value ? count / 2 : 0;
    return found;
}

/* Whether `form` is one of the atom's. */
static inline bool matcher_accepts(Matcher *matcher, const Atom *atom, uint32_t form)
{
    NumberList forms = matcher->bindings[atom->index].forms;
    if (G_UNLIKELY(!forms.items)) {
        if (atom->kind == ATOM_ANY)
            return (form_flags(&matcher->forms, form) & FORM_TOKEN) != 0;
        forms = matcher_find_forms(matcher, atom);
    }
    return forms.count > 0 && forms.items[numbers_floor(forms, form)] == form;
}

static inline Span span_of(Slice codes)
{
    return (Span){codes.data, codes.data + codes.length};
}

/* The open story's title and body together. */
static inline Span matcher_text(const Matcher *matcher)
{
    return (Span){matcher->codes.title.data, span_of(matcher->codes.body).end};
}

/* The open story's title or its body, whichever holds `byte`. */
static inline Span matcher_field(const Matcher *matcher, const char *byte)
{
    return span_of(byte < matcher->codes.body.data ? matcher->codes.title : matcher->codes.body);
}

/* Widens `span` within its field, so that it holds at least `tokens` more tokens on each side. */
static inline Span matcher_around(const Matcher *matcher, Span span, size_t tokens)
{
    Span field = matcher_field(matcher, span.begin);
    ptrdiff_t reach = (ptrdiff_t)tokens * TOKEN_BYTES_MAX;
    return (Span){span.begin - MIN(reach, span.begin - field.begin),
                  span.end + MIN(reach, field.end - span.end)};
}

/* The piece (a token or a gap) that starts at `begin`, which is before the field's end. The lengths
 * of codes are unpredictable, so piece_after and piece_before avoid branches. */
static inline Span piece_after(const Matcher *matcher, Span field, const char *begin)
{
    ptrdiff_t second = !code_ends_at(matcher->stoppers, begin);
    ptrdiff_t third = second & !code_ends_at(matcher->stoppers, begin + 1);
    return (Span){begin, begin + MIN(1 + second + third, field.end - begin)};
}

/* The piece that ends at `end`, which is after the field's start. */
static inline Span piece_before(const Matcher *matcher, Span field, const char *end)
{
    ptrdiff_t second = !code_ends_at(matcher->stoppers, end - 2);
    ptrdiff_t third = second & !code_ends_at(matcher->stoppers, end - CODE_BYTES_MAX);
    return (Span){end - MIN(1 + second + third, end - field.begin), end};
}

static inline uint32_t piece_form(const Matcher *matcher, Span piece)
{
    return code_form(matcher->stoppers, piece.begin, piece.end);
}

static inline uint8_t piece_flags(const Matcher *matcher, Span piece)
{
    return form_flags(&matcher->forms, piece_form(matcher, piece));
}
