#include "index/query/match/text/proximity_search.h"

#include "base/lanes_512.h"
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
    LINES_AHEAD = 160, /* how many are on their way from memory at once */
    LINES_A_STEP = 4,
    /* The most of a region that is listed at a time, and the entries that it may write. */
    ADDED_BYTES_MAX = 64 * LINE_BYTES,
    ADDED_LINES_MAX = ADDED_BYTES_MAX / LINE_BYTES + 2 * LINES_A_STEP,
};

/* The cache lines that some regions touch. Those of one region are neighbours here. */
typedef struct {
    const char *starts[LINES_MAX];
    uint64_t masks[LINES_MAX]; /* of the bytes that lie in the region */
    uint16_t owners[LINES_MAX];
    size_t count;
} Lines;

/* For a group of lines, the bytes at which an anchor or a partner may end. `partners` also has the
 * line before the group, as its first, and the line after it. */
typedef struct {
    uint64_t anchors[GROUP_LINES + WIDE_WORDS];
    uint64_t partners[1 + GROUP_LINES + WIDE_WORDS];
} GroupMasks;

/* The filter's tables, to be kept in registers. */
typedef struct {
    __m512i last[2];
    __m512i last_by_top[2];
    __m512i middle[2];
    __m512i first[2];
    __m512i continuers;
} Tables;

/* The lines that have anchors left to classify, and the bytes at which those may end. */
typedef struct {
    uint64_t places[GROUP_LINES + WIDE_WORDS];
    uint64_t lines[GROUP_LINES + WIDE_WORDS];
    size_t count;
} Anchors;

/* An anchor that may be part of a match. Each mask has a bit for each of the 64 bytes around it. */
typedef struct {
    const char *place;
    uint64_t ends; /* the last bytes of its field's pieces */
    /* The last bytes of the partners within reach. It is 0 unless the anchor and all of those are
     * known for certain. */
    uint64_t partners;
    uint16_t owner;
} Doubt;

typedef struct {
    bool is_certain;
    bool is_possible;
} Verdict;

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

/* Moves the bytes up by `distance` lanes. The lowest lanes then mean nothing. */
VECTOR_512 ALWAYS_INLINE __m512i moved_up(__m512i bytes, unsigned distance)
{
    return _mm512_permutexvar_epi8(_mm512_sub_epi8(wide_byte_lanes(), bytes_of(distance)), bytes);
}

ALWAYS_INLINE const Slice *field_at(const StoryCodes *codes, const char *place)
{
    return place < codes->body.data ? &codes->title : &codes->body;
}

/* The 64 bytes that have an anchor's last byte at PROXIMITY_CENTRE. */
typedef struct {
    __m512i bytes;
    uint64_t field; /* those that lie in the anchor's field */
} Surroundings;

/* Bytes outside the field read as ends of codes. Their cache lines are not touched, since they have
 * not been prefetched. */
VECTOR_512 ALWAYS_INLINE Surroundings load_surroundings(const Tables *tables, Slice field,
                                                        const char *place)
{
    size_t before = MIN((size_t)(place - field.data), PROXIMITY_CENTRE);
    size_t after = MIN((size_t)(field.data + field.length - place), PROXIMITY_CENTRE);
    const char *first = place - before;
    const char *last = place + after - 1;
    __m512i order = _mm512_add_epi8(wide_byte_lanes(),
                                    bytes_of((uintptr_t)(place - PROXIMITY_CENTRE) % LINE_BYTES));
    __m512i bytes =
        _mm512_permutex2var_epi8(_mm512_load_si512(first - (uintptr_t)first % LINE_BYTES), order,
                                 _mm512_load_si512(last - (uintptr_t)last % LINE_BYTES));
    uint64_t inside = wide_first(before + after) << (PROXIMITY_CENTRE - before);
    return (Surroundings){_mm512_mask_mov_epi8(tables->continuers, inside, bytes), inside};
}

/* Says whether an anchor that may end at the centre is part of a match, and fills in its masks. */
VECTOR_512 ALWAYS_INLINE Verdict classify(const ProximityFilter *filter, const Tables *tables,
                                          Surroundings around, Doubt *doubt)
{
    /* A code that ends in the first two bytes may begin before them. */
    const uint64_t cut_off = (1 << (CODE_BYTES_MAX - 1)) - 1;
    __m512i lanes = _mm512_and_si512(
        _mm512_and_si512(last_lanes(tables, around.bytes),
                         moved_up(leading_lanes(tables, tables->middle, around.bytes), 1)),
        moved_up(leading_lanes(tables, tables->first, around.bytes), 2));
    uint64_t ends =
        around.field & ~cut_off & _mm512_cmpge_epu8_mask(around.bytes, tables->continuers);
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
    uint64_t before = possible | (unseen & -(uint64_t)((around.field & cut_off) != 0));
    uint64_t after = possible | (unseen & -(around.field >> (WIDE_BYTES - 1)));
    bool is_anchor = anchors >> PROXIMITY_CENTRE & 1;
    bool is_exact = (anchors & exact_anchors) >> PROXIMITY_CENTRE & 1;
    uint64_t exact = _pext_u64(exact_partners, ends) << lowest;
    uint64_t in_reach = (before & filter->possible_before) | (after & filter->possible_after);
    bool is_known = is_exact & ((in_reach & ~exact) == 0);
    doubt->ends = ends;
    doubt->partners = _pdep_u64(in_reach >> lowest, ends) & -(uint64_t)is_known;
    return (Verdict){is_exact & ((exact & filter->certain) != 0), is_anchor & (in_reach != 0)};
}

/* Whether few enough tokens, and no seam, are among the pieces that end at the bits of `ends`. No
 * branch depends on their flags, so the next pieces need not wait for those. */
VECTOR_512 ALWAYS_INLINE bool may_be_skipped(const ProximityFilter *filter, const Matcher *matcher,
                                             const char *place, uint64_t ends)
{
    const char *block = place - PROXIMITY_CENTRE;
    unsigned tokens = 0;
    bool has_seam = false;
    for (; ends; ends &= ends - 1) {
        Span piece = piece_before(matcher, (Span){block, NULL}, block + __builtin_ctzll(ends) + 1);
        uint8_t flags = piece_flags(matcher, piece);
        tokens += (flags & FORM_TOKEN) != 0;
        has_seam |= form_is_seam(flags);
    }
    return (tokens <= filter->tokens_between) & !has_seam;
}

/* Decides a plain pair by the pieces between the anchor and its nearest partner on either side. */
VECTOR_512 ALWAYS_INLINE bool has_close_partner(const ProximityFilter *filter,
                                                const Matcher *matcher, const Doubt *doubt)
{
    uint64_t before = doubt->partners & wide_first(PROXIMITY_CENTRE);
    uint64_t after = doubt->partners & ~before;
    uint64_t between_before =
        wide_first(PROXIMITY_CENTRE) & ~(UINT64_MAX >> __builtin_clzll(before | 1));
    uint64_t between_after = ~wide_first(PROXIMITY_CENTRE + 1) & ((after & -after) - 1);
    /* Usually only one side has a partner, and a branch on which would be mispredicted. */
    uint64_t either = between_after ^ ((between_before ^ between_after) & -(uint64_t)(before != 0));
    bool is_close = may_be_skipped(filter, matcher, doubt->place, doubt->ends & either);
    if ((before != 0) & (after != 0))
        is_close |= may_be_skipped(filter, matcher, doubt->place, doubt->ends & between_after);
    return is_close;
}

VECTOR_512 static void settle(const ProximityFilter *filter, Matcher *matcher, Regions *regions,
                              const Doubt *doubts, size_t count)
{
    for (const Doubt *doubt = doubts; doubt < doubts + count; doubt++) {
        bool *matches = &regions->matches[doubt->owner];
        if (filter->is_plain_pair && doubt->partners) {
            *matches |= has_close_partner(filter, matcher, doubt);
        } else if (!*matches) {
            regions_open_story(regions, matcher, doubt->owner);
            *matches = spans_exist_at(matcher, filter->node, doubt->place);
        }
    }
}

/* Each pass takes the first anchor of every line that has one left. */
VECTOR_512 ALWAYS_INLINE void classify_all(const ProximityFilter *filter, Matcher *matcher,
                                           Regions *regions, const Lines *lines, Anchors *anchors)
{
    size_t count = anchors->count;
    while (count > 0 && query_context_spend(matcher->context, count * WORK_STEP)) {
        const Tables tables = load_tables(filter);
        Doubt doubts[GROUP_LINES];
        size_t doubt_count = 0;
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t places = anchors->places[i];
            size_t line = anchors->lines[i];
            uint16_t owner = lines->owners[line];
            Doubt *doubt = &doubts[doubt_count];
            const char *place = lines->starts[line] + __builtin_ctzll(places);
            Slice field = *field_at(&regions->codes[owner], place);
            doubt->place = place;
            doubt->owner = owner;
            Verdict verdict =
                classify(filter, &tables, load_surroundings(&tables, field, place), doubt);
            bool is_open = !(regions->matches[owner] |= verdict.is_certain);
            doubt_count += is_open & verdict.is_possible;
            places &= places - 1;
            anchors->places[left] = places;
            anchors->lines[left] = line;
            left += is_open & (places != 0);
        }
        settle(filter, matcher, regions, doubts, doubt_count);
        count = left;
    }
}

/* Finds codes by their last two bytes, in the lines from `first` up to `end`. For a line's first
 * byte only that byte counts, so that the line before need not be fetched. */
VECTOR_512 ALWAYS_INLINE void scan(const ProximityFilter *filter, const Lines *lines, size_t first,
                                   size_t end, GroupMasks *masks)
{
    const Tables tables = load_tables(filter);
    const __m512i previous = _mm512_sub_epi8(wide_byte_lanes(), bytes_of(1));
    size_t last = lines->count - 1;
    for (size_t i = first; i < end; i++) {
        __builtin_prefetch(lines->starts[MIN(i + LINES_AHEAD, last)]);
        __m512i bytes = _mm512_load_si512(lines->starts[i]);
        __m512i leading =
            _mm512_mask_permutexvar_epi8(bytes_of(UINT8_MAX), ~UINT64_C(1), previous,
                                         leading_lanes(&tables, tables.middle, bytes));
        __m512i lanes = _mm512_and_si512(last_lanes(&tables, bytes), leading);
        masks->anchors[i - first] = _mm512_test_epi8_mask(lanes, bytes_of(PROXIMITY_ANCHOR));
        masks->partners[1 + i - first] = _mm512_test_epi8_mask(lanes, bytes_of(PROXIMITY_PARTNER));
    }
    masks->partners[1 + end - first] = 0;
}

/* For eight lines, the bytes that have a bit of `masks` at most `reach` bytes before them, or with
 * `forward` after them. Each step doubles the distance that is covered. */
VECTOR_512 ALWAYS_INLINE __m512i within_reach(const uint64_t *masks, unsigned reach, bool forward)
{
    if (reach >= LINE_BYTES)
        return bytes_of(UINT8_MAX);
    __m512i own = _mm512_maskz_loadu_epi64(reach ? UINT8_MAX : 0, masks);
    __m512i beside = _mm512_loadu_si512(forward ? masks + 1 : masks - 1);
    for (unsigned covered = 0, step = 0; covered < reach; covered += step) {
        step = MIN(covered + 1, reach - covered);
        __m512i shift = _mm512_set1_epi64(step);
        own = _mm512_or_si512(own, forward ? _mm512_shrdv_epi64(own, beside, shift)
                                           : _mm512_shldv_epi64(own, beside, shift));
        beside = _mm512_or_si512(beside, forward ? _mm512_srlv_epi64(beside, shift)
                                                 : _mm512_sllv_epi64(beside, shift));
    }
    return own;
}

/* Lists the anchors of `count` lines that lie in their region and have a partner within reach. */
VECTOR_512 ALWAYS_INLINE void pair_up(const ProximityFilter *filter, const Lines *lines,
                                      size_t first, size_t count, const GroupMasks *masks,
                                      Anchors *anchors)
{
    __m512i numbers = _mm512_add_epi64(_mm512_cvtepu32_epi64(_mm512_castsi512_si256(wide_lanes())),
                                       _mm512_set1_epi64((long long)first));
    size_t found = 0;
    for (size_t i = 0; i < count; i += WIDE_WORDS) {
        __m512i near =
            _mm512_or_si512(within_reach(masks->partners + 1 + i, filter->bytes_before, false),
                            within_reach(masks->partners + 1 + i, filter->bytes_after, true));
        __m512i inside =
            _mm512_maskz_loadu_epi64((__mmask8)wide_first(count - i), lines->masks + first + i);
        __m512i places = _mm512_and_si512(_mm512_and_si512(near, inside),
                                          _mm512_loadu_si512(masks->anchors + i));
        __mmask8 any = _mm512_test_epi64_mask(places, places);
        _mm512_storeu_si512(anchors->places + found, _mm512_maskz_compress_epi64(any, places));
        _mm512_storeu_si512(anchors->lines + found, _mm512_maskz_compress_epi64(any, numbers));
        found += (size_t)__builtin_popcount(any);
        numbers = _mm512_add_epi64(numbers, _mm512_set1_epi64(WIDE_WORDS));
    }
    anchors->count = found;
}

VECTOR_512 static void search_lines(const ProximityFilter *filter, Matcher *matcher,
                                    Regions *regions, const Lines *lines)
{
    for (size_t i = 0; i < MIN(lines->count, LINES_AHEAD); i++)
        __builtin_prefetch(lines->starts[i]);
    GroupMasks masks;
    for (size_t first = 0; first < lines->count; first += GROUP_LINES) {
        masks.partners[0] = first ? masks.partners[GROUP_LINES] : 0;
        scan(filter, lines, first, MIN(first + GROUP_LINES + 1, lines->count), &masks);
        Anchors anchors;
        pair_up(filter, lines, first, MIN(lines->count - first, GROUP_LINES), &masks, &anchors);
        classify_all(filter, matcher, regions, lines, &anchors);
    }
}

/* The tables recognise a code by the end of the one before it. A story without labels may instead
 * follow tone bytes, or start the section. */
static inline bool can_be_filtered(const Matcher *matcher, const StoryCodes *codes, Span region)
{
    return codes->labels.length > 0 || region.begin - codes->title.data > LINE_BYTES ||
           code_ends_at(matcher->stoppers, codes->title.data - 1);
}

/* Lists the lines of a region, which has from 1 to ADDED_BYTES_MAX bytes. */
VECTOR_512 ALWAYS_INLINE void add_lines(Lines *lines, Span region, uint16_t owner)
{
    size_t lead = (uintptr_t)region.begin % LINE_BYTES;
    size_t end = lead + (size_t)(region.end - region.begin);
    size_t count = (end + LINE_BYTES - 1) / LINE_BYTES;
    size_t first = lines->count;
    for (size_t step = 0; step < count; step += LINES_A_STEP) {
        for (size_t line = step; line < step + LINES_A_STEP; line++) {
            lines->starts[first + line] = region.begin - lead + line * LINE_BYTES;
            lines->masks[first + line] = UINT64_MAX;
            lines->owners[first + line] = owner;
        }
    }
    uint64_t head = UINT64_MAX << lead;
    lines->masks[first] = head;
    lines->masks[first + count - 1] =
        (count > 1 ? UINT64_MAX : head) & UINT64_MAX >> -end % LINE_BYTES;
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
            /* Parts overlap, so that an anchor and a partner within reach share one. */
            rest.begin = part.end < rest.end ? part.end - LINE_BYTES : part.end;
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
