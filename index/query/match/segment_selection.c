#include "index/query/match/segment_selection.h"

#include "index/query/match/postings/intersection.h"
#include "index/query/match/text/phrase_match.h"
#include "index/text/analyser.h"

static bool segment_overlaps(const Segment *segment, TimeRange range)
{
    const SegmentInfo *info = segment_info(segment);
    return info->first_time < range.to && info->last_time >= range.from;
}

static StorySet single_words(Matcher *matcher, StorySet among)
{
    GString *text = g_string_truncate(matcher->query_context->text, 0);
    analyser_label_term((Label){slice_of(LABEL_NGRAM_WORDS), slice_of("1")}, text);
    return stories_holding(matcher, (Slice){text->str, text->len}, among);
}

static StorySet narrow(const Selected *selected, const Query *where, StorySet set)
{
    if (!where || set.bound == 0)
        return set;
    const Matcher *own = &selected->matcher;
    Matcher matcher;
    matcher_init(&matcher, own->query_context, own->arena, where, own->segment);
    StorySet narrowed =
        stories_matching(&matcher, where->root, set.bits, selected->range, own->arena);
    narrowed.bound = MIN(narrowed.bound, set.bound);
    return narrowed;
}

static void select_stories(Selected *selected, Scope scope, const Selection *selection)
{
    Matcher *matcher = &selected->matcher;
    const QueryNode *root = selection->query->root;
    StorySet eligible = {scope.hidden ? stories_without(matcher, scope.hidden) : scope.among,
                         matcher->stories};
    if (scope.need >= NEED_TOTALS)
        selected->total = eligible = narrow(selected, selection->where, eligible);
    if (eligible.bound == 0)
        return;
    if (scope.need == NEED_COUNTS && !selected_is_ngrams(selected) &&
        shortlist_suits(matcher, root))
        selected->listed =
            shortlist_of(matcher, root, eligible.bits, selected->range, matcher->arena);
    else
        selected->hits =
            stories_matching(matcher, root, eligible.bits, selected->range, matcher->arena);
    if (scope.need < NEED_TOTALS)
        selected->hits = narrow(selected, selection->where, selected->hits);
}

/* Each word spoken is in one row of every length. Only a phrase says which length it means. */
static void keep_single_words(Selected *selected)
{
    Matcher *matcher = &selected->matcher;
    selected->total = single_words(matcher, selected->total);
    if (!matcher->query->root->has_words)
        selected->hits = single_words(matcher, selected->hits);
}

bool selected_open(Selected *selected, QueryContext *query_context, Arena *arena, Scope scope,
                   const Selection *selection)
{
    if (!segment_overlaps(scope.segment, selection->range) ||
        !query_context_spend(query_context, WORK_STEP))
        return false;
    arena_reset(arena);
    matcher_init(&selected->matcher, query_context, arena, selection->query, scope.segment);
    selected->range = (StoryRange){segment_first_at(scope.segment, selection->range.from),
                                   segment_first_at(scope.segment, selection->range.to)};
    selected->hits = selected->total = (StorySet){NULL, 0};
    selected->listed = (Numbers){NULL, 0};
    if (selected->range.begin >= selected->range.end) {
        query_context_vouch(query_context, scope.segment);
        return false;
    }
    select_stories(selected, scope, selection);
    if (selected_is_ngrams(selected) && scope.need != NEED_LISTING)
        keep_single_words(selected);
    return query_context_vouch(query_context, scope.segment);
}

bool selected_each(QueryContext *query_context, const Snapshot *snapshot,
                   const Selection *selection, Need need, SelectedVisitor visit, void *context)
{
    for (size_t i = 0; i < snapshot->part_count && !query_context->failure; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        Scope scope = {.segment = part->segment, .hidden = part->hidden, .need = need};
        Selected selected;
        if (part->live > 0 &&
            selected_open(&selected, query_context, &query_context->segment, scope, selection)) {
            visit(&selected, context);
            query_context_vouch(query_context, part->segment);
        }
    }
    return !query_context->failure;
}

Matcher *selected_read(Selected *selected, uint32_t story)
{
    matcher_prepare(&selected->matcher);
    matcher_open_story(&selected->matcher, story);
    return &selected->matcher;
}

int selected_tone(Selected *selected, uint32_t story)
{
    return selected_is_ngrams(selected) ? TONE_UNKNOWN
                                        : story_query_tone(selected_read(selected, story));
}

void selection_check_tone(QueryContext *query_context, const Selection *selection, bool tone)
{
    if (tone && selection->query->corpus == CORPUS_NGRAMS)
        query_context_fail(
            query_context, ERROR_USAGE,
            "n-grams cannot answer this: they have no sentences to take a tone from");
}
