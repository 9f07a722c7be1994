/* The parts of a story that are read in place. story_reader.c turns them back into text. */
#include "index/segment/story.h"

#include "base/lanes.h"
#include "base/vector.h"
#include "index/segment/sections.h"
#include "index/text/analyser.h"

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

/* The sections that say where the parts of each story's codes lie. */
typedef struct {
    Offsets offsets;
    Column sentences;
    Column labels;
    Column titles;
} CodeColumns;

ALWAYS_INLINE CodeColumns code_columns(const Segment *segment)
{
    size_t all = segment->header.info.stories;
    return (CodeColumns){section_offsets(segment, SECTION_CODE_OFFSETS, all),
                         section_column(segment, SECTION_SENTENCE_COUNTS, all),
                         section_column(segment, SECTION_LABEL_LENGTHS, all),
                         section_column(segment, SECTION_TITLE_LENGTHS, all)};
}

ALWAYS_INLINE StoryCodes split_codes(Slice rest, uint64_t sentences, uint64_t labels,
                                     uint64_t title)
{
    StoryCodes codes;
    take_tone(&rest, sentences);
    codes.labels = take(&rest, labels);
    codes.title = take(&rest, title);
    codes.body = rest;
    return codes;
}

ALWAYS_INLINE StoryCodes split_by_columns(Slice whole, const CodeColumns *columns, size_t story)
{
    return split_codes(whole, column_get(columns->sentences, story),
                       column_get(columns->labels, story), column_get(columns->titles, story));
}

VECTOR_CLONES void stories_codes(const Segment *segment, const uint32_t *stories, size_t count,
                                 StoryCodes *codes)
{
    CodeColumns columns = code_columns(segment);
    for (size_t i = 0; i < count; i++) {
        size_t story = MIN(stories[i], segment->header.info.stories - 1);
        Bounds bounds = offsets_get(columns.offsets, story);
        Slice whole = section_range(segment, SECTION_CODES, bounds.begin, bounds.end);
        codes[i] = split_by_columns(whole, &columns, story);
    }
}

/* Fetches the part of a section that each story needs, where `share` neighbours share `bits`. */
static void fetch_parts(const Segment *segment, SectionName name, size_t share, uint64_t bits,
                        const uint32_t *stories, size_t count)
{
    Bounds parts[STORIES_FETCHED_MAX];
    for (size_t i = 0; i < count; i++) {
        uint64_t first = stories[i] / share * bits;
        parts[i] = (Bounds){first / CHAR_BIT, (first + bits + CHAR_BIT - 1) / CHAR_BIT};
    }
    if (bits > 0)
        section_fetch(segment, name, parts, count);
}

/* Reads only the pages of the columns that these stories need. The pages of each section are
 * fetched first, so that the disk serves them together. */
static void fetch_few(const Segment *segment, const uint32_t *stories, size_t count,
                      StoryCodes *codes)
{
    const Section *sections = segment->header.sections;
    uint64_t block_bytes = offsets_block_bytes(sections[SECTION_CODE_OFFSETS].width);
    fetch_parts(segment, SECTION_CODE_OFFSETS, OFFSETS_A_BLOCK, block_bytes * CHAR_BIT, stories,
                count);
    for (SectionName name = SECTION_LABEL_LENGTHS; name <= SECTION_SENTENCE_COUNTS; name++)
        fetch_parts(segment, name, 1, sections[name].width, stories, count);
    Bounds bounds[STORIES_FETCHED_MAX];
    for (size_t i = 0; i < count; i++)
        bounds[i] = section_bounds(segment, SECTION_CODE_OFFSETS, stories[i]);
    section_fetch(segment, SECTION_CODES, bounds, count);
    for (size_t i = 0; i < count; i++)
        codes[i] =
            split_codes(section_range(segment, SECTION_CODES, bounds[i].begin, bounds[i].end),
                        section_value(segment, SECTION_SENTENCE_COUNTS, stories[i]),
                        section_value(segment, SECTION_LABEL_LENGTHS, stories[i]),
                        section_value(segment, SECTION_TITLE_LENGTHS, stories[i]));
}

VECTOR_CLONES void stories_fetch(const Segment *segment, const uint32_t *stories, size_t count,
                                 StoryCodes *codes)
{
    size_t offset_pages =
        segment->header.sections[SECTION_CODE_OFFSETS].length / SEGMENT_PAGE_BYTES;
    if (count < offset_pages && !section_is_verified(segment, SECTION_CODE_OFFSETS)) {
        fetch_few(segment, stories, count, codes);
        return;
    }
    CodeColumns columns = code_columns(segment);
    const char *section = segment->file + segment->header.sections[SECTION_CODES].offset;
    Bounds unready[STORIES_FETCHED_MAX];
    size_t unready_count = 0;
    for (size_t i = 0; i < count; i++) {
        Bounds bounds = offsets_get(columns.offsets, stories[i]);
        if (G_UNLIKELY(!section_range_is_ready(segment, SECTION_CODES, bounds)))
            unready[unready_count++] = bounds;
        Slice whole = {section + (uint32_t)bounds.begin, bounds.end - bounds.begin};
        codes[i] = split_by_columns(whole, &columns, stories[i]);
    }
    if (unready_count > 0 && !section_fetch(segment, SECTION_CODES, unready, unready_count))
        for (size_t i = 0; i < count; i++)
            codes[i] = split_codes((Slice){section_nothing, 0}, 0, 0, 0);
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

FormTable segment_form_flags(const Segment *segment)
{
    Slice flags = section_whole(segment, SECTION_FORM_FLAGS);
    Column zeros = {(const uint8_t *)section_nothing, 0};
    return (FormTable){.count = (uint32_t)MIN(segment->header.info.forms, flags.length),
                       .flags = (const uint8_t *)flags.data,
                       .places = zeros,
                       .terms = zeros,
                       .text = {section_nothing, 0}};
}

FormTable segment_forms(const Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    FormTable table = segment_form_flags(segment);
    table.places = section_column(segment, SECTION_FORM_PLACES, (size_t)info->forms + 1);
    table.terms = section_column(segment, SECTION_FORM_TERMS, info->forms);
    table.term_count = info->terms;
    table.text = section_whole(segment, SECTION_FORM_TEXT);
    return table;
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
        FormTable forms = segment_form_flags(segment);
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
