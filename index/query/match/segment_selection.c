#include "index/query/match/segment_selection.h"

#include "index/query/match/helper_matcher.h"
#include "index/query/match/postings/intersection.h"
#include "index/query/match/text/story_match.h"
#include "index/query/parallel.h"
#include "index/text/analyser.h"
#include "index/tone/tone.h"

enum {
    TONES_AT_ONCE = 4096,
    /* Visiting a story at all takes about as long as reading this many of its words. */
    WORDS_PER_STORY_VISIT = 10,
};

static StorySet single_words(Matcher *matcher, StorySet among)
{
    GString *text = g_string_truncate(matcher->context->text, 0);
    analyser_label_term((Label){slice_of(LABEL_NGRAM_WORDS), slice_of("1")}, text);
    return boolean_and_term(matcher, (Slice){text->str, text->len}, among);
}

static StorySet narrow(const SegmentSelection *selected, const Query *where, StorySet set)
{
    if (!where || set.bound == 0)
        return set;
    const Matcher *own = &selected->matcher;
    Matcher matcher;
    matcher_init(&matcher, own->context, own->arena, where, own->segment);
    StorySet narrowed =
        boolean_matches(&matcher, where->root, set.bits, selected->range, own->arena);
    narrowed.bound = MIN(narrowed.bound, set.bound);
    return narrowed;
}

static void select_stories(SegmentSelection *selected, const SegmentRequest *request,
                           const Selection *selection)
{
    Matcher *matcher = &selected->matcher;
    const QueryNode *root = selection->query->root;
    StorySet eligible = {request->hidden ? boolean_not(matcher, request->hidden) : request->among,
                         matcher->stories};
    if (request->mode >= SELECT_TOTALS)
        selected->total = eligible = narrow(selected, selection->where, eligible);
    if (eligible.bound == 0)
        return;
    if (request->mode == SELECT_COUNTS && !segment_selection_is_ngrams(selected) &&
        intersection_applies(matcher, root))
        selected->listed =
            intersection_matches(matcher, root, eligible.bits, selected->range, matcher->arena);
    else
        selected->hits =
            boolean_matches(matcher, root, eligible.bits, selected->range, matcher->arena);
    if (request->mode < SELECT_TOTALS)
        selected->hits = narrow(selected, selection->where, selected->hits);
}

/* Every word spoken is in a row of each length, so only the rows of one word are added up. The
 * exception is the hits of a query with words, whose phrases match rows of their own length. */
static void keep_single_words(SegmentSelection *selected)
{
    Matcher *matcher = &selected->matcher;
    selected->total = single_words(matcher, selected->total);
    if (!matcher->query->root->has_words)
        selected->hits = single_words(matcher, selected->hits);
}

bool segment_selection_open(SegmentSelection *selected, QueryContext *context, Arena *arena,
                            const SegmentRequest *request, const Selection *selection)
{
    if (!segment_overlaps(request->segment, selection->range) ||
        !query_context_spend(context, WORK_STEP))
        return false;
    arena_reset(arena);
    matcher_init(&selected->matcher, context, arena, selection->query, request->segment);
    selected->range = (StoryRange){segment_first_at(request->segment, selection->range.from),
                                   segment_first_at(request->segment, selection->range.to)};
    selected->whole_range = selected->range;
    selected->hits = selected->total = (StorySet){NULL, 0};
    selected->listed = (NumberList){NULL, 0};
    selected->part = request->part;
    if (selected->range.begin >= selected->range.end) {
        query_context_check_segment(context, request->segment);
        return false;
    }
    if (request->mode != SELECT_NONE)
        select_stories(selected, request, selection);
    if (segment_selection_is_ngrams(selected) && request->mode >= SELECT_HITS)
        keep_single_words(selected);
    return query_context_check_segment(context, request->segment);
}

size_t segment_selection_count_slices(const SegmentSelection *selected, size_t words)
{
    const SegmentInfo *info = segment_info(selected->matcher.segment);
    size_t stories = MIN(MAX(selected->hits.bound, selected->total.bound),
                         selected->range.end - selected->range.begin);
    size_t slices = stories * (info->words / info->stories + WORDS_PER_STORY_VISIT) /
                    parallel_task_size(selected->matcher.context, words);
    return MAX(MIN(slices, stories), 1);
}

typedef struct {
    SegmentSelection *own;  /* the calling thread's, whose range changes from slice to slice */
    SegmentSelection whole; /* a copy that does not change */
    size_t count;
    SliceVisitor visit;
    void *data;
} Slicing;

static SegmentSelection *selection_of(Worker *worker, const Slicing *slicing)
{
    if (!worker->is_helper)
        return slicing->own;
    if (!worker->state) {
        Arena *arena = &worker->context->segment_arena;
        SegmentSelection *copy = arena_copy(arena, &slicing->whole, sizeof *copy);
        matcher_init_for_helper(&copy->matcher, worker->context, &slicing->whole.matcher);
        worker->state = copy;
    }
    return worker->state;
}

static void visit_slice(Worker *worker, size_t number, void *data)
{
    const Slicing *slicing = data;
    SegmentSelection *slice = selection_of(worker, slicing);
    StoryRange whole = slicing->whole.range;
    uint64_t length = whole.end - whole.begin;
    slice->range = (StoryRange){whole.begin + (uint32_t)(length * number / slicing->count),
                                whole.begin + (uint32_t)(length * (number + 1) / slicing->count)};
    slicing->visit(slice, number, slicing->data);
}

void segment_selection_visit_slices(SegmentSelection *selected, size_t count, SliceVisitor visit,
                                    void *data)
{
    Slicing slicing = {selected, *selected, count, visit, data};
    parallel_run(selected->matcher.context, &(ParallelLoop){count, visit_slice, .data = &slicing});
    selected->range = slicing.whole.range;
}

Matcher *segment_selection_read(SegmentSelection *selected, uint32_t story)
{
    matcher_prepare(&selected->matcher);
    matcher_open_story(&selected->matcher, story);
    return &selected->matcher;
}

static StoryScore query_tone(Matcher *matcher, uint32_t story)
{
    if (matcher->query->corpus == CORPUS_NGRAMS)
        return (StoryScore){TONE_UNKNOWN, 0};
    if (!matcher->query->root->has_words)
        return whole_story_tone(matcher, story);
    matcher_prepare(matcher);
    matcher_open_story(matcher, story);
    return story_query_tone(matcher);
}

StoryScore segment_selection_score(SegmentSelection *selected, uint32_t story)
{
    return query_tone(&selected->matcher, story);
}

static int8_t evaluate_tone(Matcher *matcher, uint32_t story, G_GNUC_UNUSED const void *data)
{
    return (int8_t)query_tone(matcher, story).tone;
}

void segment_selection_list_tones(SegmentSelection *selected, const uint32_t *stories, size_t count,
                                  int8_t *tones)
{
    tone_of_query_in_stories(&selected->matcher, stories, count, evaluate_tone, tones);
}

const int8_t *segment_selection_tones(SegmentSelection *selected)
{
    int8_t *tones = ARENA_ARRAY(selected->matcher.arena, int8_t, selected->range.end);
    uint32_t story = segment_selection_next(selected, selected->hits, selected->range.begin);
    while (story < selected->range.end) {
        uint32_t stories[TONES_AT_ONCE];
        int8_t found[TONES_AT_ONCE];
        size_t count = 0;
        for (; count < TONES_AT_ONCE && story < selected->range.end;
             story = segment_selection_next(selected, selected->hits, story + 1))
            stories[count++] = story;
        segment_selection_list_tones(selected, stories, count, found);
        for (size_t i = 0; i < count; i++)
            tones[stories[i]] = found[i];
    }
    return tones;
}

void selection_check_tone(QueryContext *context, const Selection *selection, bool tone)
{
    if (tone && selection->query->corpus == CORPUS_NGRAMS)
        query_context_fail(
            context, ERROR_USAGE,
            "n-grams cannot answer this: they have no sentences to take a tone from");
}
