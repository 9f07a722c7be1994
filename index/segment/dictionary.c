#include "index/segment/dictionary.h"

#include "base/vector.h"
#include "index/segment/postings.h"
#include "index/segment/sections.h"
#include "index/segment/term_key.h"

Slice dictionary_text(const Segment *segment, uint32_t term)
{
    return section_item(segment, SECTION_TERM_TEXT, SECTION_TERM_OFFSETS, term);
}

/* How many of `count` keys are below `wanted`. */
ALWAYS_INLINE uint32_t keys_below(const uint64_t *keys, uint32_t count, uint64_t wanted)
{
    const uint64_t *found = keys;
    for (uint32_t left = count; left > 1; left -= left / 2)
        found = found[left / 2] < wanted ? found + left / 2 : found;
    return count ? (uint32_t)(found - keys) + (*found < wanted) : 0;
}

/* The terms whose keys may lie from `least` to `most`. This reads a few pages that lie together,
 * where a search of all terms would read one for nearly every step. */
ALWAYS_INLINE TermRange terms_between(const Segment *segment, uint64_t least, uint64_t most)
{
    Slice section = section_whole(segment, SECTION_TERM_KEYS);
    const uint64_t *keys = (const uint64_t *)(const void *)section.data;
    uint32_t terms = segment->header.info.terms;
    uint32_t count = (uint32_t)MIN(section.length / sizeof *keys, terms / TERMS_A_KEY);
    uint32_t first = keys_below(keys, count, least);
    uint32_t last = first;
    if (last < count && keys[last] <= most)
        last = most == UINT64_MAX ? count : keys_below(keys, count, most + 1);
    return (TermRange){first * TERMS_A_KEY, last < count ? (last + 1) * TERMS_A_KEY : terms};
}

/* The first of `range` that neither sorts before `text` nor, if `past_prefixed`, starts with it. */
ALWAYS_INLINE uint32_t search(const Segment *segment, TermRange range, Slice text, uint64_t wanted,
                              bool past_prefixed)
{
    while (range.begin < range.end) {
        uint32_t middle = range.begin + (range.end - range.begin) / 2;
        Slice found = section_item(segment, SECTION_TERM_TEXT, SECTION_TERM_OFFSETS, middle);
        found.length = past_prefixed ? MIN(found.length, text.length) : found.length;
        uint64_t key = term_key_padded(found);
        if (key != wanted ? key < wanted : slice_compare(found, text) < past_prefixed)
            range.begin = middle + 1;
        else
            range.end = middle;
    }
    return range.begin;
}

VECTOR_CLONES uint32_t dictionary_find(const Segment *segment, Slice text)
{
    uint64_t key = term_key(text);
    uint32_t term = search(segment, terms_between(segment, key, key), text, key, false);
    bool found =
        term < segment->header.info.terms && slice_equal(dictionary_text(segment, term), text);
    return found ? term : TERM_NONE;
}

VECTOR_CLONES TermRange dictionary_prefixed(const Segment *segment, Slice prefix)
{
    uint64_t key = term_key(prefix);
    TermRange range = terms_between(segment, key, key | term_key_absent(prefix.length));
    range.begin = search(segment, range, prefix, key, false);
    range.end = search(segment, range, prefix, key, true);
    return range;
}

Slice dictionary_texts(const Segment *segment, TermRange terms)
{
    if (terms.begin >= terms.end)
        return (Slice){section_nothing, 0};
    return section_range(segment, SECTION_TERM_TEXT,
                         section_bounds(segment, SECTION_TERM_OFFSETS, terms.begin).begin,
                         section_bounds(segment, SECTION_TERM_OFFSETS, terms.end - 1).end);
}

uint32_t dictionary_term_at(const Segment *segment, const char *byte)
{
    const char *text = segment->file + segment->header.sections[SECTION_TERM_TEXT].offset;
    return section_search(segment, SECTION_TERM_OFFSETS, 0, segment->header.info.terms - 1,
                          (uint64_t)(byte - text) + 1);
}

/* Returns `value` if it is below `bound`. Otherwise it marks the segment as damaged. */
static uint32_t checked(const Segment *segment, uint64_t value, uint64_t bound)
{
    if (value < bound)
        return (uint32_t)value;
    segment_mark_damaged(segment, "a term has spellings that do not exist");
    return 0;
}

uint32_t dictionary_form_count(const Segment *segment, uint32_t term)
{
    Bounds forms = section_bounds(segment, SECTION_TERM_FORM_OFFSETS, term);
    uint64_t count = forms.end - forms.begin;
    return checked(segment, count, (uint64_t)segment->header.info.forms + 1);
}

uint32_t dictionary_form(const Segment *segment, uint32_t term, uint32_t index)
{
    uint32_t first = (uint32_t)section_bounds(segment, SECTION_TERM_FORM_OFFSETS, term).begin;
    uint64_t form = section_value(segment, SECTION_TERM_FORMS, (size_t)first + index);
    return checked(segment, form, segment->header.info.forms);
}

static Postings open_postings(const Segment *segment, SectionName name, SectionName offsets,
                              uint32_t index)
{
    PostingsLayout layout = {segment->header.info.stories, segment->header.sections[name].width};
    Postings postings;
    if (!postings_open(section_item(segment, name, offsets, index), layout, &postings))
        segment_mark_damaged(segment, "a term's list of stories is malformed");
    return postings;
}

Postings dictionary_postings(const Segment *segment, uint32_t term)
{
    return open_postings(segment, SECTION_POSTINGS, SECTION_POSTING_OFFSETS, term);
}

VECTOR_CLONES Postings dictionary_collocation(const Segment *segment, uint32_t first,
                                              uint32_t second)
{
    Slice section = section_whole(segment, SECTION_COLLOCATION_KEYS);
    const uint64_t *keys = (const uint64_t *)(const void *)section.data;
    uint32_t count = (uint32_t)(section.length / sizeof *keys);
    uint64_t key = collocation_key(first, second);
    uint32_t index = keys_below(keys, count, key);
    if (index == count || keys[index] != key)
        return (Postings){0};
    return open_postings(segment, SECTION_COLLOCATION_POSTINGS, SECTION_COLLOCATION_OFFSETS, index);
}
