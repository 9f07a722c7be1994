#include "index/query/match/matcher.h"

#include "index/query/limits.h"
#include "index/query/match/expand.h"
#include "index/segment/rebuild.h"
#include "index/text/analyser.h"

#include <stdlib.h>

/* An error message quotes at most this much of a term. */
enum {
    QUOTED_CHARACTERS = 40
};

/* A query's terms come from today's analyser, so they are sought in a copy of the segment that it
 * has analysed too. After a failure, this returns the segment itself. */
static const Segment *rebuilt_copy(QueryContext *context, const Segment *segment)
{
    if (!query_context_check(context))
        return segment;
    const Segment *copy = segment_for_queries(segment, &context->failure);
    /* A rebuild can take seconds, so the deadline is checked again at the next step. */
    context->work_until_check = 0;
    return copy ? copy : segment;
}

void matcher_init(Matcher *matcher, QueryContext *context, Arena *arena, const Query *query,
                  const Segment *segment)
{
    matcher->name = segment_name(segment);
    if (G_UNLIKELY(segment_is_outdated(segment)))
        segment = rebuilt_copy(context, segment);
    const SegmentInfo *info = segment_info(segment);
    matcher->context = context;
    matcher->arena = arena;
    matcher->query = query;
    matcher->segment = segment;
    matcher->stories = info->stories;
    matcher->stoppers = info->stoppers;
    matcher->bindings = ARENA_ZEROS(arena, AtomBinding, query->atom_count);
    matcher->expanded = 0;
    matcher->plans = NULL;
    matcher->has_spellings = false;
    matcher->openings = 0;
    matcher->lead = (StoryLead){0};
    matcher->verdicts = NULL;
}

static NumberList keep_numbers(Matcher *matcher, const Buffer *numbers)
{
    return (NumberList){arena_copy(matcher->arena, numbers->data, numbers->length),
                        (uint32_t)BUFFER_COUNT(numbers, uint32_t)};
}

static NumberList expand(Matcher *matcher, const Atom *atom)
{
    QueryContext *context = matcher->context;
    Buffer *terms = &context->numbers;
    terms->length = 0;
    if (query_context_spend(context, WORK_STEP))
        atom_expand(context, matcher->segment, atom, terms);
    size_t count = BUFFER_COUNT(terms, uint32_t);
    matcher->expanded += count;
    if (count > LIMIT_QUERY_EXPANSION) {
        g_autofree char *start = g_utf8_substring(
            atom->term.data, 0, MIN(g_utf8_strlen(atom->term.data, -1), QUOTED_CHARACTERS));
        query_context_fail(context, ERROR_USAGE,
                           "%s stands for more than %d different words; spell out more of it",
                           start, LIMIT_QUERY_EXPANSION);
    } else if (matcher->expanded > LIMIT_QUERY_TOTAL_EXPANSION) {
        query_context_fail(context, ERROR_USAGE,
                           "the query's wildcards stand for more than %zu words in all; "
                           "spell out more of them",
                           LIMIT_QUERY_TOTAL_EXPANSION);
    }
    if (context->failure)
        terms->length = 0;
    return keep_numbers(matcher, terms);
}

NumberList matcher_terms(Matcher *matcher, const Atom *atom)
{
    AtomBinding *binding = &matcher->bindings[atom->index];
    if (binding->terms.items)
        return binding->terms;
    if (atom->kind == ATOM_TERM) {
        binding->only_term = dictionary_find(matcher->segment, atom->term);
        binding->terms = (NumberList){&binding->only_term, binding->only_term != TERM_NONE};
        if (binding->terms.count > 0)
            binding->postings = dictionary_postings(matcher->segment, binding->only_term);
    } else {
        binding->terms = expand(matcher, atom);
    }
    return binding->terms;
}

/* Returns the collocation of two neighbouring atoms, or NULL if the segment has none. */
static const Postings *bind_collocation(Matcher *matcher, const Atom *atoms)
{
    if (atoms[0].kind != ATOM_TERM || atoms[1].kind != ATOM_TERM ||
        matcher_postings(matcher, &atoms[0])->count == 0 ||
        matcher_postings(matcher, &atoms[1])->count == 0)
        return NULL;
    AtomBinding *first = &matcher->bindings[atoms[0].index];
    first->collocation = dictionary_collocation(matcher->segment, first->only_term,
                                                matcher->bindings[atoms[1].index].only_term);
    return first->collocation.count > 0 ? &first->collocation : NULL;
}

void matcher_bind_phrase(Matcher *matcher, const QueryNode *phrase)
{
    const Postings *before = NULL;
    bool is_absent = false;
    for (size_t i = 0; i < phrase->atom_count; i++) {
        const Atom *atom = &phrase->atoms[i];
        AtomBinding *binding = &matcher->bindings[atom->index];
        /* Once a term is absent, no story is left, and the others need not be looked up. */
        static const Postings none = {0};
        if (is_absent || atom->kind != ATOM_TERM) {
            binding->in_phrase = &none;
            before = NULL;
            continue;
        }
        const Postings *after = i + 1 < phrase->atom_count ? bind_collocation(matcher, atom) : NULL;
        const Postings *shorter =
            !after || (before && before->count < after->count) ? before : after;
        binding->in_phrase = shorter ? shorter : matcher_postings(matcher, atom);
        is_absent = binding->in_phrase->count == 0;
        before = after;
    }
}

static bool is_plain_term(const Atom *atom)
{
    return atom->kind == ATOM_TERM && !atom->has_boundary_rules && atom->spelling.length == 0;
}

bool matcher_postings_decide(Matcher *matcher, const QueryNode *node)
{
    if (node->postings_only)
        return true;
    return node->atom_count == 2 && node->fields == FIELD_BOTH && is_plain_term(&node->atoms[0]) &&
           is_plain_term(&node->atoms[1]) && matcher->query->corpus != CORPUS_NGRAMS &&
           matcher_phrase_postings(matcher, node, 0) ==
               &matcher->bindings[node->atoms[0].index].collocation;
}

void matcher_prepare_matching(Matcher *matcher)
{
    if (matcher->plans)
        return;
    matcher->plans = ARENA_ZEROS(matcher->arena, const TextPlan *, matcher->query->node_count);
    matcher->forms = segment_form_flags(matcher->segment);
}

void matcher_prepare(Matcher *matcher)
{
    if (matcher->has_spellings)
        return;
    matcher_prepare_matching(matcher);
    matcher->forms = segment_forms(matcher->segment);
    matcher->has_spellings = true;
}

static bool is_spelled(Matcher *matcher, const Atom *atom, uint32_t form)
{
    if (atom->spelling.length == 0)
        return true;
    matcher_prepare(matcher);
    GString *spelling = g_string_truncate(matcher->context->text, 0);
    analyser_spell(form_spelling(&matcher->forms, form), spelling);
    return pattern_matches(atom->spelling, (Slice){spelling->str, spelling->len});
}

/* This also orders structs whose first member is a uint32_t. */
static int compare_numbers(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

NumberList matcher_find_forms(Matcher *matcher, const Atom *atom)
{
    AtomBinding *binding = &matcher->bindings[atom->index];
    if (binding->forms.items)
        return binding->forms;
    NumberList terms = matcher_terms(matcher, atom);
    Buffer *forms = &matcher->context->numbers;
    forms->length = 0;
    for (size_t i = 0; i < terms.count && query_context_spend(matcher->context, WORK_STEP); i++) {
        uint32_t count = dictionary_form_count(matcher->segment, terms.items[i]);
        for (uint32_t index = 0; index < count; index++) {
            uint32_t form = dictionary_form(matcher->segment, terms.items[i], index);
            if (is_spelled(matcher, atom, form))
                BUFFER_PUSH(forms, uint32_t, form);
        }
    }
    if (terms.count > 1 && forms->length > 0)
        qsort(forms->data, BUFFER_COUNT(forms, uint32_t), sizeof(uint32_t), compare_numbers);
    binding->forms = keep_numbers(matcher, forms);
    return binding->forms;
}

/* A form's number is its rank by frequency, and by Zipf's law frequency is about 1 / rank. */
static double frequency_of(NumberList forms)
{
    double frequency = 0;
    for (size_t i = 0; i < forms.count; i++)
        frequency += 1.0 / (forms.items[i] + 1.0);
    return frequency;
}

/* Adds the anchors of a phrase's rarest atom. */
static void plan_phrase(Matcher *matcher, const QueryNode *phrase, TextPlan *plan, Buffer *anchors)
{
    uint32_t rarest = 0;
    double least = G_MAXDOUBLE;
    for (uint32_t i = 0; i < phrase->atom_count && least > 0; i++) {
        if (phrase->atoms[i].kind == ATOM_ANY)
            continue;
        double frequency = frequency_of(matcher_find_forms(matcher, &phrase->atoms[i]));
        if (frequency < least) {
            least = frequency;
            rarest = i;
        }
    }
    NumberList forms = matcher_find_forms(matcher, &phrase->atoms[rarest]);
    for (size_t i = 0; i < forms.count; i++) {
        BUFFER_PUSH(anchors, Anchor, (Anchor){forms.items[i], rarest, phrase});
        code_set_add(&plan->codes, matcher->stoppers, forms.items[i]);
    }
    plan->frequency += least;
    plan->fields |= phrase->fields;
}

static void plan_alternatives(Matcher *matcher, const QueryNode *const *nodes, size_t count,
                              TextPlan *plan)
{
    for (size_t i = 0; i < count; i++)
        if (nodes[i]->kind != NODE_PHRASE && nodes[i]->has_words)
            plan->frequency += matcher_plan(matcher, nodes[i])->frequency;
    Buffer *anchors = &matcher->context->anchors;
    anchors->length = 0;
    for (size_t i = 0; i < count; i++)
        if (nodes[i]->kind == NODE_PHRASE)
            plan_phrase(matcher, nodes[i], plan, anchors);
    plan->anchor_count = BUFFER_COUNT(anchors, Anchor);
    if (count > 1 && plan->anchor_count > 1)
        qsort(anchors->data, plan->anchor_count, sizeof(Anchor), compare_numbers);
    plan->anchors = arena_copy(matcher->arena, anchors->data, anchors->length);
}

static void plan_conjunction(Matcher *matcher, const QueryNode *node, TextPlan *plan)
{
    plan->frequency = G_MAXDOUBLE;
    for (size_t i = 0; i < node->child_count; i++) {
        const QueryNode *child = node->children[i];
        if (child->has_words && matcher_plan(matcher, child)->frequency < plan->frequency) {
            plan->frequency = matcher_plan(matcher, child)->frequency;
            plan->rarest = i;
        }
    }
}

const TextPlan *matcher_make_plan(Matcher *matcher, const QueryNode *node)
{
    TextPlan *plan = ARENA_ZEROS(matcher->arena, TextPlan, 1);
    if (node->kind == NODE_PHRASE)
        plan_alternatives(matcher, &node, 1, plan);
    else if (node->kind == NODE_OR)
        plan_alternatives(matcher, (const QueryNode *const *)node->children, node->child_count,
                          plan);
    else if (node_narrows_child(node))
        plan->frequency = matcher_plan(matcher, node->children[0])->frequency;
    else
        plan_conjunction(matcher, node, plan);
    matcher->plans[node->index] = plan;
    return plan;
}
