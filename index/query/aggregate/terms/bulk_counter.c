#include "index/query/aggregate/terms/bulk_counter.h"

#include "index/query/aggregate/terms/top_collector.h"

enum {
    /* The postings of all terms are read, which pays if one story in this many is a hit. */
    DENSE_STORIES = 6
};

bool bulk_counter_suits(const SegmentSelection *selected)
{
    StoryRange range = selected->whole_range;
    size_t hits = MIN(selected->hits.bound, range.end - range.begin);
    return hits * DENSE_STORIES >= selected->matcher.stories &&
           !segment_selection_is_ngrams(selected);
}

BulkCounter bulk_counter_of(SegmentSelection *selected)
{
    Matcher *matcher = &selected->matcher;
    matcher_prepare(matcher);
    return (BulkCounter){selected, ARENA_ZEROS(matcher->arena, uint32_t, matcher->forms.count)};
}

bool bulk_counter_add(const BulkCounter *counter, uint32_t story)
{
    const Matcher *matcher = segment_selection_read(counter->selected, story);
    Span text = matcher_text(matcher);
    Buffer *decoded = &matcher->context->numbers;
    decoded->length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count,
                                (Slice){text.begin, (size_t)(text.end - text.begin)}, decoded);
    const uint32_t *forms = BUFFER_ITEMS(decoded, uint32_t);
    const uint8_t *flags = matcher->forms.flags;
    uint32_t *uses = counter->uses;
    unsigned all_flags = 0;
    for (size_t i = 0; i < count; i++) {
        uses[forms[i]]++;
        all_flags |= flags[forms[i]];
    }
    query_context_spend(matcher->context, count);
    return all_flags & FORM_CHARACTER;
}

VECTOR_CLONES static size_t count_common(const uint64_t *one, const uint64_t *other, size_t words)
{
    size_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += (size_t)__builtin_popcountll(one[i] & other[i]);
    return count;
}

/* Returns a bitmap of the hits of all slices, or NULL if they are all of the segment's stories. */
static const uint64_t *all_hits(const SegmentSelection *selected)
{
    const Matcher *matcher = &selected->matcher;
    StoryRange range = selected->whole_range;
    size_t bytes = bitmap_words(matcher->stories) * sizeof(uint64_t);
    uint64_t *hits = arena_take(matcher->arena, bytes);
    if (selected->hits.bits)
        memcpy(hits, selected->hits.bits, bytes);
    else
        memset(hits, UINT8_MAX, bytes);
    set_bits_clear(hits, (StoryRange){0, range.begin});
    set_bits_clear(hits, (StoryRange){range.end, (uint32_t)(bytes * CHAR_BIT)});
    return count_common(hits, hits, bitmap_words(matcher->stories)) < matcher->stories ? hits
                                                                                       : NULL;
}

/* `room` has a place for every story, and POSTINGS_SURPLUS more. */
static size_t count_among(const Postings *postings, const uint64_t *hits, size_t words,
                          uint32_t *room)
{
    if (!hits || postings->count == 0)
        return postings->count;
    return postings->bitmap ? count_common(postings->bitmap, hits, words)
                            : bitmap_keep(hits, room, postings_list(postings, room));
}

/* Gives each term's hits to its commonest form. */
static void count_hits(const SegmentSelection *selected, uint32_t *hits_by_form)
{
    const Matcher *matcher = &selected->matcher;
    const Segment *segment = matcher->segment;
    const uint64_t *hits = all_hits(selected);
    uint32_t *room = ARENA_ARRAY(matcher->arena, uint32_t, matcher->stories + POSTINGS_SURPLUS);
    for (uint32_t term = 0; term < segment_info(segment)->terms; term++) {
        Postings postings = dictionary_postings(segment, term);
        uint32_t form = dictionary_form(segment, term, 0);
        if (!query_context_spend(matcher->context, WORK_STEP + (hits ? postings.count : 0)))
            return;
        if (form < matcher->forms.count)
            hits_by_form[form] =
                (uint32_t)count_among(&postings, hits, bitmap_words(matcher->stories), room);
    }
}

void bulk_counter_finish(const BulkCounter *counter, TermTranslator *translator)
{
    const SegmentSelection *selected = counter->selected;
    const Matcher *matcher = &selected->matcher;
    uint32_t *hits = ARENA_ZEROS(matcher->arena, uint32_t, matcher->forms.count);
    if (selected->range.begin == selected->whole_range.begin)
        count_hits(selected, hits);
    for (uint32_t form = 0; form < matcher->forms.count; form++) {
        uint8_t flags = form_flags(&matcher->forms, form);
        uint32_t uses = counter->uses[form];
        if (!(flags & FORM_TOKEN) || flags & FORM_CHARACTER || (uses == 0 && hits[form] == 0))
            continue;
        FormTerm term = term_translator_form(translator, matcher, form);
        if (matcher->context->failure)
            return;
        WordCount *count = term_ordinals_counts(translator->terms, (uint32_t)term);
        count->hits += hits[form];
        count->occurrences += uses;
        uint32_t spelling = (uint32_t)(term >> FORM_TERM_SPELLING_SHIFT);
        if (spelling && uses > 0)
            spellings_count(&translator->terms->spellings, spelling - 1, uses);
    }
}
