/* The parts of a story that are read in place. story_reader.c turns them back into text. */
#include "index/segment/story.h"

#include "index/segment/filter.h"
#include "index/segment/sections.h"
#include "index/text/analyser.h"

#include <xxhash.h>

/* Takes up to `length` bytes off the front of `bytes`. */
static Slice take(Slice *bytes, uint64_t length)
{
    Slice taken = {bytes->data, MIN(length, bytes->length)};
    *bytes = (Slice){bytes->data + taken.length, bytes->length - taken.length};
    return taken;
}

/* Returns the story's codes and leaves its tone, which follows them. */
static Slice split_story(const Segment *segment, uint32_t story, Slice *tone)
{
    *tone = section_item(segment, SECTION_CODES, SECTION_CODE_OFFSETS, story);
    return take(tone, tone->length - section_value(segment, SECTION_SENTENCE_COUNTS, story));
}

StoryCodes story_codes(const Segment *segment, uint32_t story)
{
    Slice tone;
    StoryCodes codes = {.body = split_story(segment, story, &tone)};
    codes.labels = take(&codes.body, section_value(segment, SECTION_LABEL_LENGTHS, story));
    codes.title = take(&codes.body, section_value(segment, SECTION_TITLE_LENGTHS, story));
    return codes;
}

StoryTone story_tone(const Segment *segment, uint32_t story)
{
    Slice tone;
    split_story(segment, story, &tone);
    return (StoryTone){(const int8_t *)tone.data, tone.length};
}

uint32_t story_words(const Segment *segment, uint32_t story)
{
    return (uint32_t)section_value(segment, SECTION_WORD_COUNTS, story);
}

uint32_t story_weight(const Segment *segment, uint32_t story)
{
    return (uint32_t)section_value(segment, SECTION_WEIGHTS, story);
}

uint32_t pair_term_hash(Slice term)
{
    return (uint32_t)XXH3_64bits(term.data, term.length);
}

bool story_may_hold_pair(const Segment *segment, uint32_t story, uint32_t first, uint32_t second)
{
    uint32_t begin = (uint32_t)section_value(segment, SECTION_PAIR_OFFSETS, story);
    uint32_t end = (uint32_t)section_value(segment, SECTION_PAIR_OFFSETS, (size_t)story + 1);
    if (begin == end)
        return true;
    FilterProbe probe = pair_probe(first, second, end - begin);
    uint32_t word = 0;
    section_copy(segment, SECTION_PAIRS, (size_t)begin + probe.word, &word, sizeof word);
    return (word & probe.bits) == probe.bits;
}

FormTable segment_forms(const Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    return (FormTable){
        .count = info->forms,
        .entries = section_column(segment, SECTION_FORM_ENTRIES, (size_t)info->forms + 1),
        .terms = section_column(segment, SECTION_FORM_TERMS, info->forms),
        .term_count = info->terms,
        .text = section_whole(segment, SECTION_FORM_TEXT),
    };
}

Slice story_label(const Segment *segment, uint32_t story, Slice name)
{
    FormTable forms = segment_forms(segment);
    uint32_t stoppers = segment->header.info.stoppers;
    Slice codes = story_codes(segment, story).labels;
    const char *start = codes.data;
    for (const char *last = start; last < codes.data + codes.length; last++) {
        if (!code_ends_at(stoppers, last))
            continue;
        Label label =
            analyser_label_of(form_spelling(&forms, code_form(stoppers, start, last + 1)));
        if (slice_equal(label.name, name))
            return label.value;
        start = last + 1;
    }
    return slice_of("");
}
