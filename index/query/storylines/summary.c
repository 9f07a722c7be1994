#include "index/query/storylines/summary.h"

#include "base/sort.h"
#include "index/query/match/text/title_key.h"
#include "index/query/search/snippet.h"
#include "index/query/support/count_table.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A story without a title is shown by this many pieces of its body, which is about a line. */
    BODY_PIECES_SHOWN = 24,
    BITS_PER_DIGIT = 4,
    STORY_BITS = 32,
    WORK_MEMBER = 300,
};

/* The hits of one cluster. */
typedef struct {
    uint32_t *hits; /* oldest first, until they are sorted by centrality */
    uint32_t count;
} HitGroup;

typedef struct {
    const GroupedHits *grouped;
    const StorylineOptions *options;
    QueryContext *context;
    StoryReader *reader;
    Buffer text;
    CountTable ids;
    /* From the hash of a source or title to one more than the last storyline that had it. */
    CountTable seen;
    StorylineMember **member_of; /* for each hit; NULL if its storyline is not returned */
} Summary;

static const Placement *placement_of(const GroupedHits *grouped, uint32_t hit)
{
    return &grouped->placements[grouped->document_of[hit]];
}

/* Of groups of one size, the one that began later comes first. */
static int compare_groups(const void *a, const void *b)
{
    const HitGroup *left = a;
    const HitGroup *right = b;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return left->hits[0] > right->hits[0] ? -1 : 1;
}

/* Returns the groups that have hits, largest first. */
static HitGroup *rank_groups(const GroupedHits *grouped, Arena *arena, size_t *count)
{
    HitGroup *groups = ARENA_ZEROS(arena, HitGroup, grouped->count);
    uint32_t *hits = ARENA_ARRAY(arena, uint32_t, grouped->count);
    for (uint32_t hit = 0; hit < grouped->count; hit++)
        groups[placement_of(grouped, hit)->cluster].count++;
    for (HitGroup *group = groups; group < groups + grouped->count; group++) {
        group->hits = hits;
        hits += group->count;
        group->count = 0;
    }
    for (uint32_t hit = 0; hit < grouped->count; hit++) {
        HitGroup *group = &groups[placement_of(grouped, hit)->cluster];
        group->hits[group->count++] = hit;
    }
    *count = 0;
    for (uint32_t i = 0; i < grouped->count; i++)
        if (groups[i].count > 0)
            groups[(*count)++] = groups[i];
    qsort(groups, *count, sizeof *groups, compare_groups);
    return groups;
}

/* The id is that of the oldest hit. Larger storylines choose first, so the limit changes no id. */
static void make_id(Summary *summary, HitGroup group, char text[STORYLINE_ID_LENGTH + 1])
{
    uint64_t mask = (UINT64_C(1) << STORYLINE_ID_LENGTH * BITS_PER_DIGIT) - 1;
    uint64_t id = summary->grouped->hits[group.hits[0]].key & mask;
    while (count_table_find_integer(&summary->ids, id) != COUNT_TABLE_ABSENT)
        id = (id + 1) & mask;
    count_table_add_integer(&summary->ids, id, summary->context);
    g_snprintf(text, STORYLINE_ID_LENGTH + 1, "%0*" PRIx64, STORYLINE_ID_LENGTH, id);
}

/* Stories with a title come first, then the most central, and then the oldest. */
static int compare_members(const void *a, const void *b, void *data)
{
    const GroupedHits *grouped = data;
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    int untitled = (grouped->hits[left].title_key == TITLE_KEY_NONE) -
                   (grouped->hits[right].title_key == TITLE_KEY_NONE);
    if (untitled)
        return untitled;
    float lead = placement_of(grouped, left)->centrality - placement_of(grouped, right)->centrality;
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    return left < right ? -1 : 1;
}

/* Notes that the storyline number `rank` has a source or title, and says whether it had not before.
 */
static bool is_first_sight(Summary *summary, uint64_t hash, uint32_t rank)
{
    uint32_t number = count_table_add_integer(&summary->seen, hash, summary->context);
    if (number == COUNT_TABLE_ABSENT)
        return false;
    uint32_t *last = count_table_value(&summary->seen, number);
    bool first = *last != rank + 1;
    *last = rank + 1;
    return first;
}

static char *read_title(Summary *summary, const ListedHit *hit)
{
    const Segment *segment = summary->grouped->snapshot->parts[hit->part].segment;
    StoryCodes codes = story_codes(segment, hit->story);
    Slice shown = codes.title;
    if (hit->title_key == TITLE_KEY_NONE) {
        Slice rest = codes.body;
        uint32_t form = 0;
        for (size_t i = 0; i < BODY_PIECES_SHOWN; i++)
            code_take(segment_info(segment)->stoppers, &rest, &form);
        shown = (Slice){codes.body.data, codes.body.length - rest.length};
    }
    summary->text.length = 0;
    story_reader_text(summary->reader, segment, shown, &summary->text);
    query_context_check_segment(summary->context, segment);
    resource_tracker_take(summary->text.length);
    return g_utf8_make_valid(summary->text.data ?: "", (gssize)summary->text.length);
}

static Storyline describe(Summary *summary, HitGroup group, uint32_t rank, const char *id)
{
    const GroupedHits *grouped = summary->grouped;
    resource_tracker_take(sizeof(Storyline) + group.count * sizeof(StorylineMember));
    Storyline storyline = {.stories = group.count,
                           .first = grouped->hits[group.hits[0]].time,
                           .last = grouped->hits[group.hits[group.count - 1]].time,
                           .members = g_new(StorylineMember, group.count)};
    g_strlcpy(storyline.id, id, sizeof storyline.id);
    qsort_r(group.hits, group.count, sizeof *group.hits, compare_members, (void *)grouped);
    for (uint32_t i = 0; i < group.count; i++) {
        const ListedHit *hit = &grouped->hits[group.hits[i]];
        storyline.sources += hit->source && is_first_sight(summary, hit->source, rank);
        storyline.members[i] =
            (StorylineMember){.segment = grouped->snapshot->parts[hit->part].segment,
                              .story = hit->story,
                              .time = hit->time,
                              .tone = TONE_UNKNOWN,
                              .copy = hit->title_key != TITLE_KEY_NONE &&
                                      !is_first_sight(summary, hit->title_key, rank)};
        summary->member_of[group.hits[i]] = &storyline.members[i];
    }
    storyline.title = read_title(summary, &grouped->hits[group.hits[0]]);
    return storyline;
}

static void add_sentence(SegmentSelection *selected, Snippet *snippet, StorylineMember *member)
{
    StoryScore score = segment_selection_score(selected, member->story);
    if (score.tone == TONE_UNKNOWN)
        return;
    Slice sentence =
        snippet_sentence(snippet, segment_selection_read(selected, member->story), score.sentence);
    if (resource_tracker_take(sentence.length + 1))
        member->sentence = g_strndup(sentence.data, sentence.length);
}

/* Scores the hits of `sorted`, which lie in one part of the snapshot. */
static void score_part(Summary *summary, const SortEntry *sorted, size_t count)
{
    QueryContext *context = summary->context;
    arena_reset(&context->segment_arena);
    SegmentSelection selected = {0};
    matcher_init(&selected.matcher, context, &context->segment_arena, summary->grouped->query,
                 summary->member_of[sorted->item]->segment);
    uint32_t *stories = ARENA_ARRAY(&context->segment_arena, uint32_t, count);
    int8_t *tones = ARENA_ARRAY(&context->segment_arena, int8_t, count);
    for (size_t i = 0; i < count; i++)
        stories[i] = summary->member_of[sorted[i].item]->story;
    segment_selection_list_tones(&selected, stories, count, tones);
    Snippet snippet = {0};
    for (size_t i = 0;
         summary->options->sentences && i < count && query_context_spend(context, WORK_MEMBER); i++)
        add_sentence(&selected, &snippet, summary->member_of[sorted[i].item]);
    snippet_clear(&snippet);
    if (!query_context_check_segment(context, selected.matcher.segment))
        return;
    for (size_t i = 0; i < count; i++)
        summary->member_of[sorted[i].item]->tone = (int)tones[i];
}

/* Only the members that are returned are scored, a segment at a time and in their stored order. */
static void score_members(Summary *summary)
{
    const ListedHit *hits = summary->grouped->hits;
    g_auto(Buffer) entries = {0};
    g_auto(Buffer) spare = {0};
    g_auto(Reservation) reservation = {0};
    if (!query_context_reserve(summary->context, &reservation,
                               2 * buffer_footprint(summary->grouped->count * sizeof(SortEntry))))
        return;
    for (uint32_t i = 0; i < summary->grouped->count; i++)
        if (summary->member_of[i])
            BUFFER_PUSH(&entries, SortEntry,
                        (SortEntry){(uint64_t)hits[i].part << STORY_BITS | hits[i].story, i});
    sort_entries(&entries, &spare);
    const SortEntry *sorted = BUFFER_ITEMS(&entries, SortEntry);
    size_t count = BUFFER_COUNT(&entries, SortEntry);
    for (size_t begin = 0, end = 0; begin < count && !summary->context->failure; begin = end) {
        while (end < count && hits[sorted[end].item].part == hits[sorted[begin].item].part)
            end++;
        score_part(summary, sorted + begin, end - begin);
    }
}

static void storyline_clear(gpointer data)
{
    Storyline *storyline = data;
    g_free(storyline->title);
    for (size_t i = 0; i < storyline->stories; i++)
        g_free(storyline->members[i].sentence);
    g_free(storyline->members);
}

GArray *summary_make(const GroupedHits *grouped, const StorylineOptions *options,
                     QueryContext *context)
{
    g_auto(Arena) arena = {0};
    g_autoptr(StoryReader) reader = story_reader_new();
    Summary summary = {.grouped = grouped,
                       .options = options,
                       .context = context,
                       .reader = reader,
                       .member_of = ARENA_ZEROS(&arena, StorylineMember *, grouped->count)};
    count_table_init(&summary.ids, 0);
    count_table_init(&summary.seen, sizeof(uint32_t));
    size_t count = 0;
    const HitGroup *groups = rank_groups(grouped, &arena, &count);
    count = options->limit && !options->id ? MIN(options->limit, count) : count;

    GArray *storylines = g_array_new(false, false, sizeof(Storyline));
    g_array_set_clear_func(storylines, storyline_clear);
    for (uint32_t rank = 0;
         rank < count && query_context_spend(context, (size_t)groups[rank].count * WORK_MEMBER);
         rank++) {
        char id[STORYLINE_ID_LENGTH + 1];
        make_id(&summary, groups[rank], id);
        if (options->id && !g_str_equal(id, options->id))
            continue;
        Storyline storyline = describe(&summary, groups[rank], rank, id);
        g_array_append_val(storylines, storyline);
    }
    if (options->tone)
        score_members(&summary);
    for (guint rank = 0; rank < storylines->len; rank++) {
        Storyline *storyline = &g_array_index(storylines, Storyline, rank);
        for (size_t i = 0; i < storyline->stories; i++)
            tone_sum_add(&storyline->tone, storyline->members[i].tone);
    }
    buffer_clear(&summary.text);
    count_table_clear(&summary.ids);
    count_table_clear(&summary.seen);
    return storylines;
}
