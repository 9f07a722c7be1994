#include "index/segment/dictionary.h"

#include "index/segment/postings.h"
#include "index/segment/sections.h"
#include "index/vector.h"

Slice dictionary_text(const Segment *segment, uint32_t term)
{
    return section_item(segment, SECTION_TERM_TEXT, SECTION_TERM_OFFSETS, term);
}

/* Up to eight leading bytes, as a number that sorts as they do. Eight can be read. */
static inline uint64_t leading_bytes(Slice padded)
{
    uint64_t bytes;
    memcpy(&bytes, padded.data, sizeof bytes);
    uint64_t absent = padded.length < sizeof bytes ? UINT64_MAX >> CHAR_BIT * padded.length : 0;
    return GUINT64_FROM_BE(bytes) & ~absent;
}

/* The first term from `begin` on that neither sorts before `text` nor, if `past_prefixed`, starts
 * with it. */
VECTOR_CLONES static uint32_t search(const Segment *segment, uint32_t begin, Slice text,
                                     bool past_prefixed)
{
    char padded[sizeof(uint64_t)] = {0};
    if (text.length)
        memcpy(padded, text.data, MIN(text.length, sizeof padded));
    uint64_t wanted = leading_bytes((Slice){padded, text.length});
    uint32_t end = segment->header.info.terms;
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        Slice found = section_item(segment, SECTION_TERM_TEXT, SECTION_TERM_OFFSETS, middle);
        found.length = past_prefixed ? MIN(found.length, text.length) : found.length;
        uint64_t leading = leading_bytes(found);
        if (leading != wanted ? leading < wanted : slice_compare(found, text) < past_prefixed)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

uint32_t dictionary_find(const Segment *segment, Slice text)
{
    uint32_t term = search(segment, 0, text, false);
    bool found =
        term < segment->header.info.terms && slice_equal(dictionary_text(segment, term), text);
    return found ? term : TERM_NONE;
}

TermRange dictionary_prefixed(const Segment *segment, Slice prefix)
{
    uint32_t begin = search(segment, 0, prefix, false);
    return (TermRange){begin, search(segment, begin, prefix, true)};
}

Slice dictionary_texts(const Segment *segment, TermRange terms)
{
    return section_range(segment, SECTION_TERM_TEXT,
                         section_value(segment, SECTION_TERM_OFFSETS, terms.begin),
                         section_value(segment, SECTION_TERM_OFFSETS, terms.end));
}

uint32_t dictionary_term_at(const Segment *segment, const char *byte)
{
    const char *text = segment->file + segment->header.sections[SECTION_TERM_TEXT].offset;
    return section_search(segment, SECTION_TERM_OFFSETS, 1, segment->header.info.terms,
                          (uint64_t)(byte - text) + 1) -
           1;
}

/* Returns `value` if it is below `bound`. */
static uint32_t checked(const Segment *segment, uint64_t value, uint64_t bound)
{
    if (value < bound)
        return (uint32_t)value;
    segment_mark_damaged(segment, "a term has spellings that do not exist");
    return 0;
}

uint32_t dictionary_form_count(const Segment *segment, uint32_t term)
{
    uint64_t count = section_value(segment, SECTION_TERM_FORM_OFFSETS, (size_t)term + 1) -
                     section_value(segment, SECTION_TERM_FORM_OFFSETS, term);
    return checked(segment, count, (uint64_t)segment->header.info.forms + 1);
}

uint32_t dictionary_form(const Segment *segment, uint32_t term, uint32_t index)
{
    uint32_t first = (uint32_t)section_value(segment, SECTION_TERM_FORM_OFFSETS, term);
    uint64_t form = section_value(segment, SECTION_TERM_FORMS, (size_t)first + index);
    return checked(segment, form, segment->header.info.forms);
}

Postings dictionary_postings(const Segment *segment, uint32_t term)
{
    Slice bytes = section_item(segment, SECTION_POSTINGS, SECTION_POSTING_OFFSETS, term);
    Postings postings;
    if (!postings_open(bytes, segment->header.info.stories, &postings))
        segment_mark_damaged(segment, "a term's list of stories is malformed");
    return postings;
}
