#include "index/text/string_table.h"

#include "base/lanes_512.h"
#include "index/text/scanner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 1 << 12,
    SLOTS_A_STRING = 2,
    GROWTH = 4,
    STRING_INLINE_MAX = 12,
    STRING_LENGTH_SHIFT = 32,
    STRING_NUMBER_SHIFT = 40,
    LONG_STRING = 255,
    PIECES_AT_ONCE = 256,
};

#define KEY_BITS ((UINT64_C(1) << STRING_NUMBER_SHIFT) - 1)
#define LOW_BYTES(count) ((UINT64_C(1) << (CHAR_BIT * (count))) - 1)

/* Indexed by a string's length, these mask the bytes of a slot that hold its text. */
static const StringSlot string_masks[STRING_INLINE_MAX + 2] = {
    {0, 0},
    {LOW_BYTES(1), 0},
    {LOW_BYTES(2), 0},
    {LOW_BYTES(3), 0},
    {LOW_BYTES(4), 0},
    {LOW_BYTES(5), 0},
    {LOW_BYTES(6), 0},
    {LOW_BYTES(7), 0},
    {UINT64_MAX, 0},
    {UINT64_MAX, LOW_BYTES(1)},
    {UINT64_MAX, LOW_BYTES(2)},
    {UINT64_MAX, LOW_BYTES(3)},
    {UINT64_MAX, LOW_BYTES(4)},
    {0, 0},
};

static uint64_t random_word(void)
{
    uint32_t halves[] = {g_random_int(), g_random_int()};
    return XXH3_64bits(halves, sizeof halves) | 1;
}

/* Returns the key of a short string. Sixteen bytes must be readable from its start. A long string
 * gets a key that matches no slot. */
ALWAYS_INLINE StringSlot inline_key(Slice padded)
{
    size_t length = MIN(padded.length, STRING_INLINE_MAX + 1);
    StringSlot key;
    memcpy(&key, padded.data, sizeof key);
    key.head &= string_masks[length].head;
    key.tail &= string_masks[length].tail;
    key.tail |= (uint64_t)(length + 1) << STRING_LENGTH_SHIFT;
    return key;
}

ALWAYS_INLINE StringSlot key_of(const StringTable *table, Slice padded)
{
    if (padded.length > STRING_INLINE_MAX)
        return (StringSlot){XXH3_64bits_withSeed(padded.data, padded.length, table->seed.head),
                            (uint64_t)LONG_STRING << STRING_LENGTH_SHIFT};
    return inline_key(padded);
}

ALWAYS_INLINE size_t string_home(const StringTable *table, StringSlot key)
{
    uint64_t mixed = key.head * table->seed.head + key.tail * table->seed.tail;
    return (size_t)((mixed ^ mixed >> STRING_LENGTH_SHIFT) * table->seed.head >> table->shift);
}

ALWAYS_INLINE bool slot_holds(StringSlot slot, StringSlot key)
{
    return ((slot.head ^ key.head) | ((slot.tail ^ key.tail) & KEY_BITS)) == 0;
}

static void place(StringTable *table, StringSlot key, uint32_t number)
{
    StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
    size_t at = string_home(table, key);
    while (slots[at].tail)
        at = (at + 1) & table->mask;
    slots[at] = (StringSlot){key.head, key.tail | (uint64_t)number << STRING_NUMBER_SHIFT};
}

/* Strings are reinserted in their original order. Common strings tend to come first, and so get
 * their home slots. */
static void resize(StringTable *table, size_t slot_count)
{
    buffer_clear(&table->slots);
    buffer_append_zeros(&table->slots, slot_count * sizeof(StringSlot));
    table->mask = slot_count - 1;
    table->shift = (unsigned)__builtin_clzll(table->mask);
    for (uint32_t number = 0; number < table->count; number++) {
        place(table, key_of(table, string_table_get(table, number)), number);
    }
}

void string_table_init(StringTable *table)
{
    *table = (StringTable){.seed = {random_word(), random_word()}};
    BUFFER_PUSH(&table->offsets, size_t, 0);
    resize(table, FIRST_SLOTS);
}

void string_table_clear(StringTable *table)
{
    buffer_clear(&table->slots);
    buffer_clear(&table->text);
    buffer_clear(&table->offsets);
}

size_t string_table_memory(const StringTable *table)
{
    return table->slots.length + table->text.length + table->offsets.length;
}

ALWAYS_INLINE uint32_t find(const StringTable *table, Slice string, StringSlot key)
{
    const StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
    for (size_t at = string_home(table, key); slots[at].tail; at = (at + 1) & table->mask) {
        uint32_t number = (uint32_t)(slots[at].tail >> STRING_NUMBER_SHIFT);
        if (slot_holds(slots[at], key) && (string.length <= STRING_INLINE_MAX ||
                                           slice_equal(string_table_get(table, number), string)))
            return number;
    }
    return STRING_ABSENT;
}

ALWAYS_INLINE uint32_t add(StringTable *table, Slice string, StringSlot key)
{
    uint32_t found = find(table, string, key);
    if (found != STRING_ABSENT)
        return found;
    buffer_append(&table->text, string.data, string.length);
    BUFFER_PUSH(&table->offsets, size_t, table->text.length);
    place(table, key, table->count++);
    if ((size_t)table->count * SLOTS_A_STRING > table->mask)
        resize(table, (table->mask + 1) * GROWTH);
    return table->count - 1;
}

ALWAYS_INLINE StringSlot key_of_unpadded(const StringTable *table, Slice string)
{
    char padded[sizeof(StringSlot)] = {0};
    if (string.length && string.length <= STRING_INLINE_MAX)
        memcpy(padded, string.data, string.length);
    Slice readable = string.length <= STRING_INLINE_MAX ? (Slice){padded, string.length} : string;
    return key_of(table, readable);
}

uint32_t string_table_add(StringTable *table, Slice string)
{
    return add(table, string, key_of_unpadded(table, string));
}

uint32_t string_table_find(const StringTable *table, Slice string)
{
    return find(table, string, key_of_unpadded(table, string));
}

/* Some of a scanner's pieces, at most PIECES_AT_ONCE. */
typedef struct {
    const char *text;
    const uint32_t *starts;
    size_t count;
} Pieces;

/* Looks up the pieces that are in their home slots. It uses two loops without branches, so that the
 * cache misses overlap. Writes the indexes of the other pieces to `missed`, and returns their
 * number. */
VECTOR_CLONES static size_t find_at_home(const StringTable *table, Pieces pieces,
                                         uint32_t *restrict numbers, uint32_t *restrict missed)
{
    StringSlot keys[PIECES_AT_ONCE];
    const StringSlot *homes[PIECES_AT_ONCE];
    for (size_t i = 0; i < pieces.count; i++) {
        keys[i] = inline_key(scanner_piece(pieces.text, pieces.starts, i));
        homes[i] = BUFFER_ITEMS(&table->slots, StringSlot) + string_home(table, keys[i]);
        __builtin_prefetch(homes[i]);
    }
    size_t count = 0;
    for (uint32_t i = 0; i < pieces.count; i++) {
        numbers[i] = (uint32_t)(homes[i]->tail >> STRING_NUMBER_SHIFT);
        missed[count] = i;
        count += !slot_holds(*homes[i], keys[i]);
    }
    return count;
}

#ifdef VECTOR_512
/* Eight keys or slots. */
typedef struct {
    __m512i heads;
    __m512i tails;
} WideSlots;

/* The sixteen bytes at each of eight offsets. Loading them one by one beats a gather. */
VECTOR_512 ALWAYS_INLINE WideSlots load_eight(const char *base, const uint32_t *offsets)
{
    __m512i halves[2];
    for (size_t half = 0; half < 2; half++) {
        const uint32_t *every_other = offsets + half;
        __m256i low = _mm256_loadu2_m128i((const void *)(base + every_other[2]),
                                          (const void *)(base + every_other[0]));
        __m256i high = _mm256_loadu2_m128i((const void *)(base + every_other[6]),
                                           (const void *)(base + every_other[4]));
        halves[half] = _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
    }
    return (WideSlots){_mm512_unpacklo_epi64(halves[0], halves[1]),
                       _mm512_unpackhi_epi64(halves[0], halves[1])};
}

VECTOR_512 ALWAYS_INLINE __m512i words_of(uint64_t word)
{
    return _mm512_set1_epi64((long long)word);
}

/* The vector version of inline_key, given each string's first sixteen bytes and its length. */
VECTOR_512 ALWAYS_INLINE WideSlots inline_keys(WideSlots bytes, __m256i lengths)
{
    __m512i length =
        _mm512_min_epu64(_mm512_cvtepu32_epi64(lengths), words_of(STRING_INLINE_MAX + 1));
    __m512i head_bits = _mm512_slli_epi64(length, __builtin_ctz(CHAR_BIT));
    __m512i tail_bits = _mm512_subs_epu16(head_bits, words_of(CHAR_BIT * sizeof(uint64_t)));
    __m512i ones = words_of(UINT64_MAX);
    __m512i tail = _mm512_andnot_si512(_mm512_sllv_epi64(ones, tail_bits),
                                       _mm512_and_si512(bytes.tails, words_of(UINT32_MAX)));
    __m512i tag = _mm512_slli_epi64(_mm512_add_epi64(length, words_of(1)), STRING_LENGTH_SHIFT);
    return (WideSlots){_mm512_andnot_si512(_mm512_sllv_epi64(ones, head_bits), bytes.heads),
                       _mm512_or_si512(tail, tag)};
}

/* The vector version of string_home. It returns byte offsets rather than slot indexes. */
VECTOR_512 ALWAYS_INLINE __m256i home_offsets(const StringTable *table, WideSlots keys)
{
    __m512i mixed = _mm512_add_epi64(_mm512_mullo_epi64(keys.heads, words_of(table->seed.head)),
                                     _mm512_mullo_epi64(keys.tails, words_of(table->seed.tail)));
    mixed = _mm512_xor_si512(mixed, _mm512_srli_epi64(mixed, STRING_LENGTH_SHIFT));
    __m512i homes = _mm512_srlv_epi64(_mm512_mullo_epi64(mixed, words_of(table->seed.head)),
                                      words_of(table->shift));
    return _mm256_slli_epi32(_mm512_cvtepi64_epi32(homes), __builtin_ctz(sizeof(StringSlot)));
}

/* Lanes past the last piece act as an empty piece at the start of the text, so their loads are
 * safe. */
VECTOR_512 static size_t find_at_home_512(const StringTable *table, Pieces pieces,
                                          uint32_t *restrict numbers, uint32_t *restrict missed)
{
    uint32_t offsets[PIECES_AT_ONCE];
    uint32_t lengths[PIECES_AT_ONCE];
    for (size_t i = 0; i < pieces.count; i += WIDE_NUMBERS) {
        __mmask16 lanes = (__mmask16)wide_first(pieces.count - i);
        __m512i begins = _mm512_srli_epi32(_mm512_maskz_loadu_epi32(lanes, pieces.starts + i), 1);
        __m512i next = _mm512_maskz_loadu_epi32(lanes, pieces.starts + i + 1);
        __m512i ends =
            _mm512_sub_epi32(_mm512_srli_epi32(next, 1), _mm512_and_si512(next, wide_of(1)));
        _mm512_storeu_si512(offsets + i, begins);
        _mm512_storeu_si512(lengths + i, _mm512_sub_epi32(ends, begins));
    }
    WideSlots keys[PIECES_AT_ONCE / WIDE_WORDS];
    for (size_t i = 0; i < pieces.count; i += WIDE_WORDS) {
        keys[i / WIDE_WORDS] = inline_keys(load_eight(pieces.text, offsets + i),
                                           _mm256_loadu_si256((const void *)(lengths + i)));
        _mm256_storeu_si256((void *)(offsets + i), home_offsets(table, keys[i / WIDE_WORDS]));
    }
    size_t count = 0;
    for (size_t i = 0; i < pieces.count; i += WIDE_WORDS) {
        __mmask8 lanes = (__mmask8)wide_first(pieces.count - i);
        WideSlots key = keys[i / WIDE_WORDS];
        WideSlots slots = load_eight(table->slots.data, offsets + i);
        __m512i tails =
            _mm512_and_si512(_mm512_xor_si512(slots.tails, key.tails), words_of(KEY_BITS));
        __m512i differing = _mm512_or_si512(_mm512_xor_si512(slots.heads, key.heads), tails);
        __mmask8 absent = _mm512_mask_test_epi64_mask(lanes, differing, differing);
        _mm256_mask_storeu_epi32(
            numbers + i, lanes,
            _mm512_cvtepi64_epi32(_mm512_srli_epi64(slots.tails, STRING_NUMBER_SHIFT)));
        __m256i indexes =
            _mm512_castsi512_si256(_mm512_add_epi32(wide_lanes(), wide_of((uint32_t)i)));
        _mm256_storeu_si256((void *)(missed + count), _mm256_maskz_compress_epi32(absent, indexes));
        count += (size_t)__builtin_popcount(absent);
    }
    return count;
}
#endif

VECTOR_CLONES void string_table_add_pieces(StringTable *table, const char *text,
                                           const uint32_t *starts, size_t count, uint32_t *numbers)
{
    for (size_t done = 0; done < count; done += PIECES_AT_ONCE) {
        Pieces pieces = {text, starts + done, MIN(count - done, PIECES_AT_ONCE)};
        uint32_t missed[PIECES_AT_ONCE];
        size_t missed_count = VECTOR_BEST(find_at_home)(table, pieces, numbers + done, missed);
        StringSlot keys[PIECES_AT_ONCE];
        for (size_t i = 0; i < missed_count; i++) {
            keys[i] = key_of(table, scanner_piece(text, pieces.starts, missed[i]));
            __builtin_prefetch(BUFFER_ITEMS(&table->slots, StringSlot) +
                               string_home(table, keys[i]));
        }
        for (size_t i = 0; i < missed_count; i++)
            numbers[done + missed[i]] =
                add(table, scanner_piece(text, pieces.starts, missed[i]), keys[i]);
    }
}
