#include "index/segment/dictionary.h"

#include "base/vector.h"
#include "index/segment/postings.h"
#include "index/segment/sections.h"
#include "index/segment/term_key.h"

enum {
    SEARCH_WAYS = 8 /* how many parts each step of a search of keys chooses among */
};

static_assert((int)TERMS_A_KEY == OFFSETS_A_BLOCK, "a key stands for one block of offsets");

Slice dictionary_text(const Segment *segment, uint32_t term)
{
    return section_item(segment, SECTION_TERM_TEXT, SECTION_TERM_OFFSETS, term);
}

/* How many of `count` keys are below `wanted`. The reads of one step do not wait for each other, as
 * those of a binary search would. */
ALWAYS_INLINE uint32_t keys_below(const uint64_t *keys, size_t count, uint64_t wanted)
{
    size_t below = 0;
    while (count >= SEARCH_WAYS) {
        size_t part = count / SEARCH_WAYS;
        size_t parts = 0;
#pragma GCC unroll 8
        for (size_t i = 1; i < SEARCH_WAYS; i++)
            parts += keys[below + i * part - 1] < wanted;
        below += parts * part;
        count -= (SEARCH_WAYS - 1) * part;
    }
    for (size_t i = below, end = below + count; i < end; i++)
        below += keys[i] < wanted;
    return (uint32_t)below;
}

/* What a search looks for: the first term that neither sorts before `text` nor, if `past_prefixed`,
 * starts with it. */
typedef struct {
    Slice text;
    uint64_t key;
    bool past_prefixed;
} Sought;

ALWAYS_INLINE bool comes_before(Slice term, Sought sought)
{
    term.length = sought.past_prefixed ? MIN(term.length, sought.text.length) : term.length;
    uint64_t key = term_key_padded(term);
    return key != sought.key ? key < sought.key
                             : slice_compare(term, sought.text) < sought.past_prefixed;
}

/* The block of TERMS_A_KEY terms that holds the sought one, or else the last block, which may be
 * empty. The keys decide, unless the last terms of some blocks start with the same eight bytes. */
ALWAYS_INLINE uint32_t find_block(const Segment *segment, Sought sought)
{
    Slice section = section_whole(segment, SECTION_TERM_KEYS);
    const uint64_t *keys = (const uint64_t *)(const void *)section.data;
    size_t count = MIN(section.length / sizeof *keys, segment->header.info.terms / TERMS_A_KEY);
    uint64_t key = sought.key | (sought.past_prefixed ? term_key_absent(sought.text.length) : 0);
    uint32_t first = keys_below(keys, count, key);
    if (first == count || keys[first] != key)
        return first;
    uint32_t last = key == UINT64_MAX ? (uint32_t)count : keys_below(keys, count, key + 1);
    while (first < last) {
        uint32_t middle = first + (last - first) / 2;
        if (comes_before(dictionary_text(segment, (middle + 1) * TERMS_A_KEY - 1), sought))
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

/* Returns the sought term, or the number of terms if there is none, and sets `text` to its text.
 * The block's offsets and text are verified once, and not at every step. */
ALWAYS_INLINE uint32_t search(const Segment *segment, Sought sought, Slice *text)
{
    uint32_t first = find_block(segment, sought) * TERMS_A_KEY;
    uint32_t end = MIN(segment->header.info.terms - first, TERMS_A_KEY);
    *text = (Slice){section_nothing, 0};
    if (end == 0)
        return first;
    Offsets block = section_offsets_block(segment, SECTION_TERM_OFFSETS, first);
    uint64_t start = offsets_get(block, 0).begin;
    Slice texts = section_range(segment, SECTION_TERM_TEXT, start, offsets_get(block, end - 1).end);
    uint32_t begin = 0;
    while (begin < end) {
        uint32_t middle = (begin + end) / 2;
        Bounds bounds = offsets_get(block, middle);
        uint64_t to = MIN(bounds.end - start, texts.length);
        uint64_t from = MIN(bounds.begin - start, to);
        Slice term = {texts.data + from, to - from};
        if (comes_before(term, sought)) {
            begin = middle + 1;
        } else {
            end = middle;
            *text = term;
        }
    }
    return first + begin;
}

VECTOR_CLONES uint32_t dictionary_find(const Segment *segment, Slice text)
{
    Slice found;
    uint32_t term = search(segment, (Sought){text, term_key(text), false}, &found);
    return term < segment->header.info.terms && slice_equal(found, text) ? term : TERM_NONE;
}

VECTOR_CLONES TermRange dictionary_prefixed(const Segment *segment, Slice prefix)
{
    uint64_t key = term_key(prefix);
    Slice found;
    uint32_t begin = search(segment, (Sought){prefix, key, false}, &found);
    uint32_t end = search(segment, (Sought){prefix, key, true}, &found);
    return (TermRange){begin, MAX(begin, end)};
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
