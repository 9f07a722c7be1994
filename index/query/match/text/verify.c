#include "index/query/match/text/verify.h"

#include "base/bitmap.h"
#include "index/query/match/helper_matcher.h"
#include "index/query/match/text/proximity_search.h"
#include "index/query/match/text/quarter_filter.h"
#include "index/query/match/text/story_match.h"
#include "index/query/parallel.h"

enum {
    LISTED_AT_ONCE = 16384,    /* each list costs a pass over its terms' postings */
    PREFETCHED_LINES_MAX = 12, /* the processor fetches the rest of a region as it is read */
    QUARTERED_BYTES_MIN = 512, /* a shorter text is read whole */
    TASK_STORIES = 2048,       /* a thread takes this many candidates at a time */
};

typedef struct {
    Matcher *matcher;
    const QueryNode *node;
    bool reads_quarters; /* whether the node can be sought in a part of a story */
    size_t before;       /* how many bytes a match may reach out of its quarter, on either side */
    size_t after;
    bool has_filter;
    ProximityFilter filter;
} Verifier;

/* Takes the first of a story's unread quarters, and returns the region in which its matches lie. */
ALWAYS_INLINE Span take_region(const Verifier *verifier, const StoryCodes *codes, uint8_t *quarters)
{
    const char *text = codes->title.data;
    size_t length = codes->title.length + codes->body.length;
    if (!verifier->reads_quarters || length < QUARTERED_BYTES_MIN + QUARTERS * verifier->after) {
        *quarters = 0;
        return (Span){text, text + length};
    }
    unsigned quarter = (unsigned)__builtin_ctz(*quarters);
    *quarters &= *quarters - 1;
    size_t begin = quarter_start(length, quarter);
    return (Span){text + begin - MIN(begin, verifier->before),
                  text + MIN(quarter_start(length, quarter + 1) + verifier->after, length)};
}

/* Sets the next region of each owner, and returns their bytes. */
ALWAYS_INLINE size_t take_regions(const Verifier *verifier, Regions *regions, uint8_t *quarters)
{
    size_t bytes = 0;
    for (size_t i = 0; i < regions->count; i++) {
        size_t owner = regions->owners[i];
        Span span = take_region(verifier, &regions->codes[owner], &quarters[owner]);
        regions->spans[i] = span;
        bytes += (size_t)(span.end - span.begin);
    }
    regions->lines = MIN(bytes / regions->count / REGION_LINE_BYTES + 2, PREFETCHED_LINES_MAX);
    return bytes;
}

static void read_regions(const Verifier *verifier, Regions *regions)
{
    Matcher *matcher = verifier->matcher;
    for (size_t i = 0; i < regions->count; i++) {
        regions_prefetch(regions, i);
        regions_open_story(regions, matcher, regions->owners[i]);
        regions->matches[regions->owners[i]] =
            verifier->reads_quarters ? spans_exist(matcher, verifier->node, regions->spans[i])
                                     : story_matches(matcher, verifier->node);
    }
}

/* Keeps the owners that have not matched, and have quarters left. */
ALWAYS_INLINE void keep_undecided(Regions *regions, const uint8_t *quarters)
{
    size_t left = 0;
    for (size_t i = 0, count = regions->count; i < count; i++) {
        uint16_t owner = regions->owners[i];
        regions->owners[left] = owner;
        left += !regions->matches[owner] & (quarters[owner] != 0);
    }
    regions->count = left;
}

/* Writes the stories that match to `matches`, and returns how many. `matches` may overlap `stories`
 * if it does not start after it. Each round reads one quarter of every undecided story, which
 * spares the later quarters of those that match. */
VECTOR_CLONES static size_t read_batch(const Verifier *verifier, const uint32_t *stories,
                                       uint8_t *quarters, size_t count, uint32_t *matches)
{
    Matcher *matcher = verifier->matcher;
    Regions regions;
    regions.stories = stories;
    regions.count = count;
    stories_fetch(matcher->segment, stories, count, regions.codes);
    for (size_t i = 0; i < count; i++) {
        regions.owners[i] = (uint16_t)i;
        regions.matches[i] = false;
    }
    for (; regions.count > 0; keep_undecided(&regions, quarters)) {
        size_t bytes = take_regions(verifier, &regions, quarters);
        if (!query_context_spend(matcher->context, regions.count * WORK_STEP + bytes / 2))
            return 0;
        if (verifier->has_filter)
            proximity_search(&verifier->filter, matcher, &regions);
        else
            read_regions(verifier, &regions);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        matches[kept] = stories[i];
        kept += regions.matches[i];
    }
    return kept;
}

static void verifier_init(Verifier *verifier, Matcher *matcher, const QueryNode *node)
{
    matcher_prepare_matching(matcher);
    verifier->matcher = matcher;
    verifier->node = node;
    verifier->reads_quarters = node->kind == NODE_PHRASE || node->kind == NODE_NEAR;
    verifier->after = node->longest * TOKEN_BYTES_MAX;
    verifier->before = quarter_filter_is_short(node) ? CODE_BYTES_MAX : verifier->after;
    verifier->has_filter = proximity_filter_init(&verifier->filter, matcher, node);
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

static size_t verify_text(Matcher *matcher, const QueryNode *node, uint32_t *stories,
                          uint8_t *quarters, size_t count)
{
    Verifier verifier;
    verifier_init(&verifier, matcher, node);
    size_t kept = 0;
    for (size_t done = 0; done < count && !matcher->context->failure; done += REGIONS_MAX)
        kept += read_batch(&verifier, stories + done, quarters + done,
                           MIN(count - done, REGIONS_MAX), stories + kept);
    return kept;
}

/* A list of candidates that threads share. A task moves its matches to its part's start. */
typedef struct {
    Matcher *matcher;
    const QueryNode *node;
    uint32_t *stories;
    uint8_t *quarters;
    size_t count;
    size_t task_stories;
    size_t *kept; /* by each task */
} SharedCandidates;

static void verify_part(Worker *worker, size_t task, void *data)
{
    const SharedCandidates *all = data;
    if (worker->is_helper && !worker->state) {
        worker->state = ARENA_ARRAY(&worker->context->segment_arena, Matcher, 1);
        matcher_init_for_helper(worker->state, worker->context, all->matcher);
    }
    size_t first = task * all->task_stories;
    all->kept[task] = verify_text(worker->is_helper ? worker->state : all->matcher, all->node,
                                  all->stories + first, all->quarters + first,
                                  MIN(all->count - first, all->task_stories));
}

/* Works as verify_text does, on all idle cores. It leaves memory in the scratch arena. */
static size_t verify_in_parts(Matcher *matcher, const QueryNode *node, uint32_t *stories,
                              uint8_t *quarters, size_t count)
{
    QueryContext *context = matcher->context;
    size_t size = parallel_task_size(context, TASK_STORIES);
    if (count <= size)
        return verify_text(matcher, node, stories, quarters, count);
    size_t tasks = (count + size - 1) / size;
    size_t *kept_by_task = ARENA_ZEROS(&context->scratch, size_t, tasks);
    SharedCandidates all = {matcher, node, stories, quarters, count, size, kept_by_task};
    parallel_run(context, &(ParallelLoop){tasks, verify_part, .data = &all});
    size_t kept = 0;
    for (size_t task = 0; task < tasks; kept += kept_by_task[task++])
        memmove(stories + kept, stories + task * size, kept_by_task[task] * sizeof *stories);
    return kept;
}

size_t verify_list(Matcher *matcher, const QueryNode *node, uint32_t *stories, size_t count)
{
    Arena *scratch = &matcher->context->scratch;
    ArenaMark mark = scratch->top;
    uint8_t *quarters = ARENA_ARRAY(scratch, uint8_t, count);
    count = quarter_filter_keep(matcher, node, stories, count, quarters);
    if (count > 0)
        count = node->has_tone ? verify_with_tone(matcher, node, stories, count)
                               : verify_in_parts(matcher, node, stories, quarters, count);
    scratch->top = mark;
    return count;
}

size_t verify_bitmap(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories)
{
    Arena *scratch = &matcher->context->scratch;
    ArenaMark mark = scratch->top;
    uint32_t *listed = ARENA_ARRAY(scratch, uint32_t, LISTED_AT_ONCE + SET_BITS_SURPLUS);
    size_t matches = 0;
    while (range.begin < range.end && !matcher->context->failure) {
        StoryRange done = range;
        size_t count = set_bits_list(stories, &range, LISTED_AT_ONCE, listed);
        done.end = range.begin;
        set_bits_clear(stories, done);
        count = verify_list(matcher, node, listed, count);
        bitmap_set_all(stories, listed, count);
        matches += count;
    }
    scratch->top = mark;
    return matches;
}
