/* The parts of a story that are read in place. story_reader.c turns them back into text. */
#include "index/segment/story.h"

#include "base/lanes.h"
#include "base/vector.h"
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

static Slice take_tone(Slice *story, uint64_t sentences)
{
    Slice tone = *story;
    *story = take(&tone, tone.length - sentences);
    return tone;
}

VECTOR_CLONES void stories_codes(const Segment *segment, const uint32_t *stories, size_t count,
                                 StoryCodes *codes)
{
    size_t all = segment->header.info.stories;
    Offsets offsets = section_offsets(segment, SECTION_CODE_OFFSETS, all);
    Column sentences = section_column(segment, SECTION_SENTENCE_COUNTS, all);
    Column labels = section_column(segment, SECTION_LABEL_LENGTHS, all);
    Column titles = section_column(segment, SECTION_TITLE_LENGTHS, all);
    for (size_t i = 0; i < count; i++) {
        size_t story = MIN(stories[i], all - 1);
        Bounds bounds = offsets_get(offsets, story);
        Slice rest = section_range(segment, SECTION_CODES, bounds.begin, bounds.end);
        take_tone(&rest, column_get(sentences, story));
        codes[i].labels = take(&rest, column_get(labels, story));
        codes[i].title = take(&rest, column_get(titles, story));
        codes[i].body = rest;
    }
}

StoryCodes story_codes(const Segment *segment, uint32_t story)
{
    StoryCodes codes;
    stories_codes(segment, &story, 1, &codes);
    return codes;
}

bool segment_keeps_tones(const Segment *segment)
{
    uint32_t version = segment->header.info.tone_version;
    return version != 0 && version != FORMAT_1_BUILT_IN_TONE;
}

StoryTone story_kept_tone(const Segment *segment, uint32_t story)
{
    if (!segment_keeps_tones(segment))
        return (StoryTone){0};
    Slice whole = section_item(segment, SECTION_CODES, SECTION_CODE_OFFSETS, story);
    Slice tone = take_tone(&whole, section_value(segment, SECTION_SENTENCE_COUNTS, story));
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

bool segment_has_pairs(const Segment *segment)
{
    return segment->header.sections[SECTION_PAIRS].length > 0;
}

uint32_t pair_term_hash(Slice term)
{
    return (uint32_t)XXH3_64bits(term.data, term.length);
}

VECTOR_CLONES void stories_note_pair(const Segment *segment, const uint32_t *stories, size_t count,
                                     uint32_t first, uint32_t second, bool *may_hold)
{
    size_t all = segment->header.info.stories;
    Offsets offsets = section_offsets(segment, SECTION_PAIR_OFFSETS, all);
    for (size_t i = 0; i < count; i++) {
        size_t story = MIN(stories[i], all - 1);
        Bounds bounds = offsets_get(offsets, story);
        uint32_t words = (uint32_t)(bounds.end - bounds.begin);
        uint32_t bit = pair_bit(first, second, words);
        uint32_t word = UINT32_MAX;
        if (words)
            section_copy(segment, SECTION_PAIRS, bounds.begin + bit / FILTER_WORD_BITS, &word,
                         sizeof word);
        may_hold[i] |= word >> bit % FILTER_WORD_BITS & 1;
    }
}

FormTable segment_forms(const Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    Slice flags = section_whole(segment, SECTION_FORM_FLAGS);
    return (FormTable){
        .count = (uint32_t)MIN(info->forms, flags.length),
        .flags = (const uint8_t *)flags.data,
        .places = section_column(segment, SECTION_FORM_PLACES, (size_t)info->forms + 1),
        .terms = section_column(segment, SECTION_FORM_TERMS, info->forms),
        .term_count = info->terms,
        .text = section_whole(segment, SECTION_FORM_TEXT),
    };
}

static bool holds_seam(const FormTable *forms)
{
    Lanes found = lanes_of(0);
    uint32_t form = 0;
    for (; forms->count - form >= LANES; form += LANES) {
        Lanes bits =
            simde_mm_and_si128(lanes_load(forms->flags + form), lanes_of(FORM_SEAM | FORM_WORD));
        found = lanes_or(found, lanes_equal(bits, FORM_SEAM));
    }
    while (form < forms->count && !form_is_seam(forms->flags[form]))
        form++;
    return lanes_mask(found) || form < forms->count;
}

bool segment_has_seams(const Segment *segment)
{
    atomic_int *known = &((Segment *)segment)->seams;
    int state = atomic_load_explicit(known, memory_order_relaxed);
    if (G_UNLIKELY(state == SEAMS_UNKNOWN)) {
        FormTable forms = segment_forms(segment);
        state = holds_seam(&forms) ? SEAMS_PRESENT : SEAMS_ABSENT;
        atomic_store_explicit(known, state, memory_order_relaxed);
    }
    return state == SEAMS_PRESENT;
}

Slice story_label(const Segment *segment, uint32_t story, Slice name)
{
    FormTable forms = segment_forms(segment);
    uint32_t stoppers = segment->header.info.stoppers;
    Slice codes = story_codes(segment, story).labels;
    for (uint32_t form = 0; code_take(stoppers, &codes, &form);) {
        Label label = analyser_label_of(form_spelling(&forms, form));
        if (slice_equal(label.name, name))
            return label.value;
    }
    return slice_of("");
}
