#include "index/text/scanner.h"

#include "base/lanes.h"
#include "base/vector.h"
#include "index/text/character.h"
#include "index/text/markup.h"
#include "index/text/number.h"

#include <unicode/utf8.h>

enum {
    BLOCK_BYTES = 64,
    FIRST_LEAD_BYTE = 0xc0,
    STARTS_AT_ONCE = 8,
    /* The characters U+4E00 to U+9FFF, which cover nearly all Chinese text, can be recognised by
     * their first two bytes. */
    HAN_FIRST_LEAD = 0xe4,
    HAN_FIRST_SECOND = 0xb8,
    HAN_LAST_LEAD = 0xe9,
    HAN_BYTES = 3,
    POINT_BIT = '.' ^ ',', /* the one bit in which a point differs from a comma */
};

/* The bitmasks of a block of text, with a bit for each of its 64 bytes. */
typedef struct {
    uint64_t letters;
    uint64_t spaces;
    uint64_t special; /* may start a non-ASCII character or markup, or be a number's separator */
    uint64_t cuts;    /* a piece starts here, whatever the letters say */
} Block;

void scanner_clear(Scanner *scanner)
{
    buffer_clear(&scanner->text);
    buffer_clear(&scanner->blocks);
    buffer_clear(&scanner->starts);
}

ALWAYS_INLINE Block mark_block(const char *text)
{
    Block block = {0};
    for (unsigned at = 0; at < BLOCK_BYTES; at += LANES) {
        Lanes bytes = lanes_load(text + at);
        Lanes markup = lanes_or(lanes_equal(bytes, '&'),
                                lanes_or(lanes_equal(bytes, '<'), lanes_equal(bytes, '[')));
        Lanes separators =
            simde_mm_and_si128(lanes_equal(lanes_or(bytes, lanes_of(POINT_BIT)), '.'),
                               lanes_within(lanes_load(text + at + 1), '0', '9'));
        Lanes leads = lanes_within(bytes, FIRST_LEAD_BYTE, UINT8_MAX);
        block.letters |= lanes_mask(lanes_alphanumeric(bytes)) << at;
        block.spaces |= lanes_mask(lanes_equal(bytes, ' ')) << at;
        block.special |= lanes_mask(lanes_or(markup, lanes_or(separators, leads))) << at;
    }
    return block;
}

ALWAYS_INLINE Lanes lanes_han(const char *text)
{
    Lanes leads = lanes_load(text);
    Lanes first =
        simde_mm_and_si128(lanes_equal(leads, HAN_FIRST_LEAD),
                           lanes_within(lanes_load(text + 1), HAN_FIRST_SECOND, UINT8_MAX));
    return lanes_or(first, lanes_within(leads, HAN_FIRST_LEAD + 1, HAN_LAST_LEAD));
}

/* Makes a piece of each character from U+4E00 to U+9FFF before `visible`, and clears its `special`
 * bit so that the scalar code skips it. */
ALWAYS_INLINE void mark_han(Block *blocks, const char *text, size_t visible)
{
    for (size_t base = 0; base < visible; base += BLOCK_BYTES, blocks++) {
        if (!blocks->special)
            continue;
        uint64_t han = 0;
        for (unsigned at = 0; at < BLOCK_BYTES; at += LANES)
            han |= lanes_mask(lanes_han(text + base + at)) << at;
        han &= UINT64_MAX >> (BLOCK_BYTES - MIN(visible - base, BLOCK_BYTES));
        blocks->special &= ~han;
        blocks->cuts |= han | han << HAN_BYTES;
        blocks[1].cuts |= han >> (BLOCK_BYTES - HAN_BYTES);
    }
}

ALWAYS_INLINE uint64_t bit_of(size_t offset)
{
    return UINT64_C(1) << (offset % BLOCK_BYTES);
}

ALWAYS_INLINE void set_letters(Block *blocks, size_t begin, size_t end, bool letters)
{
    while (begin < end) {
        size_t count = MIN(end - begin, BLOCK_BYTES - begin % BLOCK_BYTES);
        uint64_t bits = UINT64_MAX >> (BLOCK_BYTES - count) << (begin % BLOCK_BYTES);
        Block *block = &blocks[begin / BLOCK_BYTES];
        block->letters = letters ? block->letters | bits : block->letters & ~bits;
        begin += count;
    }
}

/* Marks a span as part of a single word or of a single gap, whatever it contains. */
ALWAYS_INLINE void mark_span(Block *blocks, size_t begin, size_t end, bool letters)
{
    set_letters(blocks, begin, end, letters);
    for (size_t at = begin + 1; at < end; at++)
        blocks[at / BLOCK_BYTES].cuts &= ~bit_of(at);
}

ALWAYS_INLINE bool follows_letter(const Block *blocks, size_t offset)
{
    return offset && (blocks[(offset - 1) / BLOCK_BYTES].letters & bit_of(offset - 1));
}

/* The scalar pass over the special bytes of one text. Its numbers are offsets in that text. */
typedef struct {
    Block *blocks;
    Slice text;
    size_t done;          /* the bitmasks are right up to here */
    size_t half_flag_end; /* a flag is two regional indicators; the latest first one ended here */
    size_t number_end;    /* of the latest number that was read */
} Marker;

ALWAYS_INLINE Slice text_from(const Marker *marker, size_t offset)
{
    return (Slice){marker->text.data + offset, marker->text.length - offset};
}

/* Whether a point at `offset` may open a number, as in `up .5%`. */
static bool may_open_number(const char *text, size_t offset)
{
    return text[offset] == '.' && (offset == 0 || strchr(" $(+-", text[offset - 1]));
}

/* If the special byte at `offset` is within a number, marks all of that as a word and returns true.
 * What precedes the byte in the number is ASCII digits, and perhaps one separator after them.
 * `may_be_first` says whether the number may also begin with that byte. */
static bool mark_number(Marker *marker, size_t offset, bool may_be_first)
{
    if (offset < marker->number_end)
        return false;
    const char *text = marker->text.data;
    size_t first = MAX(marker->done, marker->number_end);
    size_t begin = offset;
    if (begin > first + 1 && (text[begin - 1] | POINT_BIT) == '.' &&
        g_ascii_isdigit(text[begin - 2]))
        begin--;
    while (begin > first && g_ascii_isdigit(text[begin - 1]))
        begin--;
    if (begin == offset && !may_be_first)
        return false;
    Number number = number_at(text_from(marker, begin));
    marker->number_end = begin + number.length;
    if (number.is_date || marker->number_end <= offset)
        return false;
    mark_span(marker->blocks, begin, marker->number_end, true);
    marker->done = marker->number_end;
    return true;
}

ALWAYS_INLINE void mark_character(Marker *marker, size_t begin, size_t end, CharacterClass class)
{
    Block *blocks = marker->blocks;
    if (class == CHARACTER_FLAG && marker->half_flag_end == begin)
        class = CHARACTER_JOINED;
    else if (class == CHARACTER_FLAG)
        marker->half_flag_end = end;

    bool follows_single = blocks[begin / BLOCK_BYTES].cuts & bit_of(begin);
    if (character_makes_words(class)) {
        set_letters(blocks, begin, end, true);
    } else if (class == CHARACTER_JOINED && !follows_single) {
        if (follows_letter(blocks, begin))
            set_letters(blocks, begin, end, true);
    } else if (class != CHARACTER_GAP && class != CHARACTER_SEPARATOR) {
        uint64_t *cuts = &blocks[begin / BLOCK_BYTES].cuts;
        *cuts = class == CHARACTER_JOINED ? *cuts & ~bit_of(begin) : *cuts | bit_of(begin);
        blocks[end / BLOCK_BYTES].cuts |= bit_of(end);
    }
    marker->done = end;
}

/* Marks a run of inline tags, the first of which is from `begin` to `end`. It is part of the word
 * that goes on after it, if there is one, and otherwise part of a gap. */
static void mark_inline_tags(Marker *marker, size_t begin, size_t end)
{
    if (mark_number(marker, begin, false))
        return;
    for (Markup next; (next = markup_at(text_from(marker, end))).length && !next.shown;)
        end += next.length;
    CharacterClass class = character_class(markup_next(marker->text, &(size_t){end}));
    bool within_word = follows_letter(marker->blocks, begin) &&
                       (character_makes_words(class) || class == CHARACTER_JOINED);
    mark_span(marker->blocks, begin, end, within_word);
    marker->done = end;
}

/* Marks whatever starts with the special byte at `begin`. */
ALWAYS_INLINE void mark_special(Marker *marker, size_t begin)
{
    const uint8_t *text = (const uint8_t *)marker->text.data;
    size_t end = begin;
    gunichar character = 0;
    U8_NEXT_UNSAFE(text, end, character);
    Markup markup = U8_IS_SINGLE(text[begin]) ? markup_at(text_from(marker, begin)) : (Markup){0};
    if (markup.length && !markup.shown) {
        mark_inline_tags(marker, begin, begin + markup.length);
        return;
    }
    if (markup.length) {
        end = begin + markup.length;
        character = markup.shown;
        mark_span(marker->blocks, begin, end, false);
    }
    CharacterClass class = character < CHARACTER_COUNT ? character_class(character) : CHARACTER_GAP;
    bool is_digit = class == CHARACTER_DIGIT;
    bool in_number =
        (is_digit || class == CHARACTER_SEPARATOR) &&
        mark_number(marker, begin, is_digit || may_open_number(marker->text.data, begin));
    if (!in_number)
        mark_character(marker, begin, end, class);
}

ALWAYS_INLINE void mark_specials(Block *blocks, size_t count, Slice text)
{
    Marker marker = {.blocks = blocks, .text = text, .half_flag_end = SIZE_MAX};
    for (size_t i = 0; i < count; i++) {
        for (uint64_t bits = blocks[i].special; bits; bits &= bits - 1) {
            size_t begin = i * BLOCK_BYTES + (size_t)__builtin_ctzll(bits);
            if (begin >= marker.done && begin < text.length)
                mark_special(&marker, begin);
        }
    }
}

/* Writes the starts in groups of STARTS_AT_ONCE, even past the last, which avoids a mispredicted
 * branch. */
ALWAYS_INLINE uint32_t *list_starts(uint32_t *out, uint32_t base, uint64_t starts, uint64_t spaced)
{
    uint32_t *end = out + __builtin_popcountll(starts);
    for (; out < end; out += STARTS_AT_ONCE) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < STARTS_AT_ONCE; i++) {
            unsigned at = (unsigned)__builtin_ctzll(starts | bit_of(BLOCK_BYTES - 1));
            out[i] = (base + at) * 2 + ((spaced >> at) & 1);
            starts &= starts - 1;
        }
    }
    return end;
}

/* Where pieces start in a block, and which of them follow an implied space. */
typedef struct {
    uint64_t starts;
    uint64_t spaced;
} Starts;

/* This reads both neighbours of `block`, so there is a zeroed block before the first and after the
 * last. */
ALWAYS_INLINE Starts starts_in(const Block *block, size_t base, size_t length)
{
    const unsigned last_bit = BLOCK_BYTES - 1;
    uint64_t after_letter = block->letters << 1 | block[-1].letters >> last_bit;
    uint64_t before_letter = block->letters >> 1 | block[1].letters << last_bit;
    uint64_t implied = block->spaces & after_letter & before_letter;
    uint64_t spaced_first =
        (block[-1].spaces & block[-1].letters << 1) >> last_bit & block->letters;
    uint64_t bits = ((block->letters ^ after_letter) | block->cuts | (base == 0)) & ~implied;
    return (Starts){bits & UINT64_MAX >> (BLOCK_BYTES - MIN(length - base, BLOCK_BYTES)),
                    implied << 1 | spaced_first};
}

/* Lists the piece starts of a text of `length` bytes, which begins at `offset` in the scanner's
 * text. Returns the new end of `out`. */
VECTOR_CLONES static uint32_t *find_starts(const Block *blocks, size_t offset, size_t length,
                                           uint32_t *out)
{
    for (size_t base = 0; base < length; base += BLOCK_BYTES, blocks++) {
        Starts found = starts_in(blocks, base, length);
        out = list_starts(out, (uint32_t)(offset + base), found.starts, found.spaced);
    }
    return out;
}

/* Appends `text` to the scanner's text, and returns the room reserved for its starts. */
static inline uint32_t *append_text(Scanner *scanner, Slice text)
{
    memset(mempcpy(buffer_extend(&scanner->text, text.length), text.data, text.length), 0,
           BLOCK_BYTES);
    return buffer_reserve(&scanner->starts, (text.length + BLOCK_BYTES) * sizeof(uint32_t));
}

static inline size_t close_starts(Scanner *scanner, const uint32_t *first, uint32_t *end)
{
    *end = (uint32_t)scanner->text.length * 2;
    scanner->starts.length += (size_t)(end - first) * sizeof *end;
    return (size_t)(end - first);
}

VECTOR_CLONES size_t scanner_split(Scanner *scanner, Slice text, size_t visible)
{
    if (!text.length)
        return 0;
    size_t offset = scanner->text.length;
    uint32_t *starts = append_text(scanner, text);
    const char *copy = scanner->text.data + offset;

    size_t count = (text.length + BLOCK_BYTES - 1) / BLOCK_BYTES;
    Block *blocks = (Block *)buffer_reserve(&scanner->blocks, (count + 2) * sizeof *blocks) + 1;
    blocks[-1] = blocks[count] = (Block){0};
    uint64_t special = 0;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = mark_block(copy + i * BLOCK_BYTES);
        special |= blocks[i].special;
    }
    set_letters(blocks, visible, text.length, false);
    if (special) {
        mark_han(blocks, copy, visible);
        mark_specials(blocks, count, (Slice){copy, visible});
    }
    return close_starts(scanner, starts, find_starts(blocks, offset, text.length, starts));
}

void scanner_add_piece(Scanner *scanner, const Slice *parts, size_t count)
{
    uint32_t *start = buffer_reserve(&scanner->starts, sizeof *start);
    *start = (uint32_t)scanner->text.length * 2;
    for (size_t i = 0; i < count; i++)
        buffer_append(&scanner->text, parts[i].data, parts[i].length);
    close_starts(scanner, start, start + 1);
}
