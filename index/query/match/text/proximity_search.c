#include "index/query/match/text/proximity_search.h"

#include "base/lanes_512.h"
#include "index/query/match/text/near.h"
#include "index/query/match/text/phrase_match.h"
#include "index/query/match/text/story_match.h"

static void read_region(const ProximityFilter *filter, Matcher *matcher, Regions *regions,
                        size_t index)
{
    regions_open_story(regions, matcher, regions->owners[index]);
    regions->matches[regions->owners[index]] =
        spans_exist(matcher, filter->node, regions->spans[index]);
}

/* Without AVX-512 the filter is not used. */
static void search(const ProximityFilter *filter, Matcher *matcher, Regions *regions)
{
    for (size_t i = 0; i < regions->count; i++) {
        regions_prefetch(regions, i);
        read_region(filter, matcher, regions, i);
    }
}

#ifdef VECTOR_512
enum {
    LINE_BYTES = WIDE_BYTES, /* of a cache line */
    LINES_MAX = 1024,
    /* So few lines are scanned at a time that the next ones arrive while these are classified. */
    GROUP_LINES = 64,
    LINES_A_STEP = 4,
    /* The most of a region that is listed at a time, and the entries that it may write. */
    ADDED_BYTES_MAX = 64 * LINE_BYTES,
    ADDED_LINES_MAX = ADDED_BYTES_MAX / LINE_BYTES + 2 * LINES_A_STEP,
    MARGIN_BYTES = PROXIMITY_CENTRE + 2, /* what classify reads on either side of an anchor */
    LINES_AHEAD = 160,                   /* how many are on their way from memory at once */
};

/* The cache lines that are needed to search some regions. */
typedef struct {
    const char *starts[LINES_MAX];
    uint64_t masks[LINES_MAX]; /* of the bytes that lie in the region */
    uint16_t owners[LINES_MAX];
    size_t count;
} Lines;

/* The filter's tables, to be kept in registers. */
typedef struct {
    __m512i last[2];
    __m512i last_by_top[2];
    __m512i middle[2];
    __m512i first[2];
    __m512i continuers;
} Tables;

/* The bytes of a line at which an anchor may end. */
typedef struct {
    uint64_t places;
    size_t line;
} Anchors;

/* An anchor that may be part of a match, and the sides on which its partner may be. */
typedef struct {
    const char *place;
    uint16_t owner;
    bool before;
    bool after;
} Doubt;

VECTOR_512 ALWAYS_INLINE __m512i bytes_of(uint32_t byte)
{
    return _mm512_set1_epi8((char)byte);
}

VECTOR_512 ALWAYS_INLINE Tables load_tables(const ProximityFilter *filter)
{
    return (Tables){
        {_mm512_loadu_si512(filter->last), _mm512_loadu_si512(filter->last + WIDE_BYTES)},
        {bytes_of(filter->last_by_top[0]), bytes_of(filter->last_by_top[1])},
        {_mm512_loadu_si512(filter->middle), _mm512_loadu_si512(filter->middle + WIDE_BYTES)},
        {_mm512_loadu_si512(filter->first), _mm512_loadu_si512(filter->first + WIDE_BYTES)},
        bytes_of(filter->continuers)};
}

/* The lanes that allow each of `bytes` as the last byte of a code. */
VECTOR_512 ALWAYS_INLINE __m512i last_lanes(const Tables *tables, __m512i bytes)
{
    return _mm512_and_si512(_mm512_permutex2var_epi8(tables->last[0], bytes, tables->last[1]),
                            _mm512_mask_mov_epi8(tables->last_by_top[0], _mm512_movepi8_mask(bytes),
                                                 tables->last_by_top[1]));
}

/* The lanes that allow each of `bytes` in `table`, which is `middle` or `first`. */
VECTOR_512 ALWAYS_INLINE __m512i leading_lanes(const Tables *tables, const __m512i table[2],
                                               __m512i bytes)
{
    return _mm512_permutex2var_epi8(table[0], _mm512_min_epu8(bytes, tables->continuers), table[1]);
}

/* Of 64 bytes with an anchor's last byte at PROXIMITY_CENTRE, those that lie in its field. */
VECTOR_512 ALWAYS_INLINE uint64_t field_mask(const StoryCodes *codes, const char *place)
{
    const Slice *field = place < codes->body.data ? &codes->title : &codes->body;
    size_t before = (size_t)(place - field->data);
    return wide_first(field->length - before + PROXIMITY_CENTRE) &
           UINT64_MAX << (PROXIMITY_CENTRE - MIN(before, PROXIMITY_CENTRE));
}

/* Returns whether a match is certain. Otherwise it sets the sides of `doubt`. */
VECTOR_512 ALWAYS_INLINE bool classify(const ProximityFilter *filter, const Tables *tables,
                                       uint64_t field, Doubt *doubt)
{
    const char *block = doubt->place - PROXIMITY_CENTRE;
    __m512i bytes = _mm512_loadu_si512(block);
    __m512i lanes = _mm512_and_si512(
        _mm512_and_si512(last_lanes(tables, bytes),
                         leading_lanes(tables, tables->middle, _mm512_loadu_si512(block - 1))),
        leading_lanes(tables, tables->first, _mm512_loadu_si512(block - 2)));
    uint64_t ends = field & _mm512_cmpge_epu8_mask(bytes, tables->continuers);
    uint64_t anchors = ends & _mm512_test_epi8_mask(lanes, bytes_of(PROXIMITY_ANCHOR));
    uint64_t exact_anchors =
        _mm512_test_epi8_mask(lanes, bytes_of(PROXIMITY_ANCHOR & PROXIMITY_EXACT));
    uint64_t partners = _mm512_test_epi8_mask(lanes, bytes_of(PROXIMITY_PARTNER));
    uint64_t exact_partners =
        _mm512_test_epi8_mask(lanes, bytes_of(PROXIMITY_PARTNER & PROXIMITY_EXACT));

    /* The masks are compressed to a bit for each piece, with the anchor's still at the centre. If
     * the field goes on beyond the block, any piece out there may be a partner. */
    unsigned lowest =
        PROXIMITY_CENTRE - (unsigned)__builtin_popcountll(ends & wide_first(PROXIMITY_CENTRE));
    uint64_t unseen = ~(_pext_u64(ends, ends) << lowest);
    uint64_t possible = _pext_u64(partners, ends) << lowest;
    uint64_t before = possible | (unseen & -(field & 1));
    uint64_t after = possible | (unseen & -(field >> (WIDE_BYTES - 1)));
    bool is_anchor = anchors >> PROXIMITY_CENTRE & 1;
    doubt->before = is_anchor & ((before & filter->possible_before) != 0);
    doubt->after = is_anchor & ((after & filter->possible_after) != 0);
    return ((anchors & exact_anchors) >> PROXIMITY_CENTRE & 1) &
           ((_pext_u64(exact_partners, ends) << lowest & filter->certain) != 0);
}

static void settle(const ProximityFilter *filter, Matcher *matcher, Regions *regions,
                   const Doubt *doubts, size_t count)
{
    const QueryNode *node = filter->node;
    for (const Doubt *doubt = doubts; doubt < doubts + count; doubt++) {
        bool *matches = &regions->matches[doubt->owner];
        if (*matches)
            continue;
        regions_open_story(regions, matcher, doubt->owner);
        if (node->kind == NODE_PHRASE)
            *matches = phrase_is_anchored_at(matcher, node, doubt->place);
        else if (filter->is_pair_of_words)
            *matches = near_words_at(matcher, node, doubt->place, doubt->before, doubt->after);
        else
            *matches = spans_exist_at(matcher, node, doubt->place);
    }
}

/* Each pass takes the first anchor of every line that has one left. */
VECTOR_512 ALWAYS_INLINE void classify_all(const ProximityFilter *filter, Matcher *matcher,
                                           Regions *regions, const Lines *lines, Anchors *anchors,
                                           size_t count)
{
    while (count > 0 && query_context_spend(matcher->context, count * WORK_STEP)) {
        const Tables tables = load_tables(filter);
        Doubt doubts[GROUP_LINES];
        size_t doubt_count = 0;
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            Anchors own = anchors[i];
            uint16_t owner = lines->owners[own.line];
            Doubt doubt = {lines->starts[own.line] + __builtin_ctzll(own.places), owner, 0, 0};
            uint64_t field = field_mask(&regions->codes[owner], doubt.place);
            bool is_open = !(regions->matches[owner] |= classify(filter, &tables, field, &doubt));
            doubts[doubt_count] = doubt;
            doubt_count += is_open & (doubt.before | doubt.after);
            own.places &= own.places - 1;
            anchors[left] = own;
            left += is_open & (own.places != 0);
        }
        settle(filter, matcher, regions, doubts, doubt_count);
        count = left;
    }
}

/* Finds anchors by their last two bytes. For a line's first byte only that byte counts, so that the
 * line before need not be fetched. Returns how many lines have any. */
VECTOR_512 ALWAYS_INLINE size_t scan(const ProximityFilter *filter, const Lines *lines,
                                     size_t first, Anchors *anchors)
{
    const Tables tables = load_tables(filter);
    const __m512i previous = _mm512_sub_epi8(wide_byte_lanes(), bytes_of(1));
    const __m512i wanted = bytes_of(PROXIMITY_ANCHOR);
    size_t count = lines->count;
    size_t found = 0;
    for (size_t i = first; i < MIN(first + GROUP_LINES, count); i++) {
        __builtin_prefetch(lines->starts[MIN(i + LINES_AHEAD, count - 1)]);
        /* A margin's line may reach past the segment's padding, so only what is used is loaded. */
        uint64_t mask = lines->masks[i];
        __m512i bytes = _mm512_maskz_loadu_epi8(mask | mask >> 1, lines->starts[i]);
        __m512i leading = _mm512_mask_permutexvar_epi8(
            wanted, ~UINT64_C(1), previous, leading_lanes(&tables, tables.middle, bytes));
        uint64_t places = _mm512_mask_test_epi8_mask(
            mask, _mm512_and_si512(last_lanes(&tables, bytes), wanted), leading);
        anchors[found] = (Anchors){places, i};
        found += places != 0;
    }
    return found;
}

VECTOR_512 static void search_lines(const ProximityFilter *filter, Matcher *matcher,
                                    Regions *regions, const Lines *lines)
{
    for (size_t i = 0; i < MIN(lines->count, LINES_AHEAD); i++)
        __builtin_prefetch(lines->starts[i]);
    for (size_t first = 0; first < lines->count; first += GROUP_LINES) {
        Anchors anchors[GROUP_LINES];
        classify_all(filter, matcher, regions, lines, anchors, scan(filter, lines, first, anchors));
    }
}

/* The tables recognise a code by the end of the one before it. A story without labels may instead
 * follow tone bytes, or start the section. */
static inline bool can_be_filtered(const Matcher *matcher, const StoryCodes *codes, Span region)
{
    return codes->labels.length > 0 || region.begin - codes->title.data > MARGIN_BYTES ||
           code_ends_at(matcher->stoppers, codes->title.data - 1);
}

/* Lists the lines, margins included, of a region, which is at most ADDED_BYTES_MAX long. */
VECTOR_512 ALWAYS_INLINE void add_lines(Lines *lines, Span region, uint16_t owner)
{
    size_t lead = MARGIN_BYTES + (uintptr_t)(region.begin - MARGIN_BYTES) % LINE_BYTES;
    size_t end = lead + (size_t)(region.end - region.begin);
    size_t count = (end + MARGIN_BYTES + LINE_BYTES - 1) / LINE_BYTES;
    size_t first = lines->count;
    for (size_t step = 0; step < count; step += LINES_A_STEP) {
        for (size_t line = step; line < step + LINES_A_STEP; line++) {
            lines->starts[first + line] = region.begin - lead + line * LINE_BYTES;
            lines->masks[first + line] = UINT64_MAX;
            lines->owners[first + line] = owner;
        }
    }
    uint64_t *masks = lines->masks + first;
    masks[0] = ~wide_first(lead);
    masks[lead / LINE_BYTES] = UINT64_MAX << lead % LINE_BYTES;
    masks[end / LINE_BYTES + 1] = 0;
    masks[end / LINE_BYTES] &= wide_first(end % LINE_BYTES);
    lines->count = first + count;
}

VECTOR_512 static void search_512(const ProximityFilter *filter, Matcher *matcher, Regions *regions)
{
    Lines lines;
    lines.count = 0;
    for (size_t i = 0; i < regions->count; i++) {
        uint16_t owner = regions->owners[i];
        Span rest = regions->spans[i];
        if (G_UNLIKELY(!can_be_filtered(matcher, &regions->codes[owner], rest))) {
            read_region(filter, matcher, regions, i);
            continue;
        }
        while (rest.begin < rest.end) {
            Span part = {rest.begin, rest.begin + MIN(rest.end - rest.begin, ADDED_BYTES_MAX)};
            add_lines(&lines, part, owner);
            rest.begin = part.end;
            if (G_UNLIKELY(lines.count > LINES_MAX - ADDED_LINES_MAX)) {
                search_lines(filter, matcher, regions, &lines);
                lines.count = 0;
            }
        }
    }
    search_lines(filter, matcher, regions, &lines);
}
#endif

void proximity_search(const ProximityFilter *filter, Matcher *matcher, Regions *regions)
{
    VECTOR_BEST(search)(filter, matcher, regions);
}
