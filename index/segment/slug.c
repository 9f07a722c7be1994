#include "index/segment/slug.h"

#include "base/lanes.h"

#include <unicode/utf8.h>

enum {
    SEARCHED_BYTES = 240, /* of a title, and of a URL */
    BLOCK_BYTES = 64,
    EDGES_AT_ONCE = 8,
    TITLE_WORDS_MAX = 32,
    URL_WORDS_MAX = 64,
    HOST_START = sizeof "https://" - 1,
    RUN_BYTES_MIN = 5, /* zstd does better with a shorter run than a reference would */
    WORD_SLOTS = 1 << CHAR_BIT,
};

/* These bytes cannot start a character in UTF-8. */
enum {
    TAKE_WORDS = 0x80, /* plus one less than their number */
    SKIP_WORDS = 0xa0, /* plus their number */
    FORMAT1_PART = 0xff,
    FORMAT1_PART_BYTES = 3,
};

/* The runs of ASCII letters and digits in the start of a text. */
typedef struct {
    char text[SEARCHED_BYTES + BLOCK_BYTES];
    uint8_t edges[SEARCHED_BYTES + 1 + EDGES_AT_ONCE]; /* where each word begins and ends */
    size_t length;
    size_t count;
} Words;

ALWAYS_INLINE uint64_t letters_in(const char *block)
{
    uint64_t letters = 0;
    for (unsigned at = 0; at < BLOCK_BYTES; at += LANES)
        letters |= lanes_mask(lanes_alphanumeric(lanes_load(block + at))) << at;
    return letters;
}

/* Writes the edges in groups, even past the last, which avoids a mispredicted branch. */
ALWAYS_INLINE uint8_t *list_edges(uint8_t *out, size_t base, uint64_t edges)
{
    uint8_t *end = out + __builtin_popcountll(edges);
    for (; out < end; out += EDGES_AT_ONCE) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < EDGES_AT_ONCE; i++) {
            out[i] = (uint8_t)(base + __builtin_ctzll(edges | UINT64_C(1) << (BLOCK_BYTES - 1)));
            edges &= edges - 1;
        }
    }
    return end;
}

ALWAYS_INLINE void find_words(Slice text, size_t most, Words *words)
{
    words->length = MIN(text.length, SEARCHED_BYTES);
    if (words->length)
        memcpy(words->text, text.data, words->length);
    memset(words->text + words->length, 0, BLOCK_BYTES);
    uint8_t *end = words->edges;
    uint64_t before = 0;
    for (size_t base = 0; base <= words->length; base += BLOCK_BYTES) {
        uint64_t letters = letters_in(words->text + base);
        end = list_edges(end, base, letters ^ (letters << 1 | before));
        before = letters >> (BLOCK_BYTES - 1);
    }
    words->count = MIN((size_t)(end - words->edges) / 2, most);
}

ALWAYS_INLINE size_t word_begin(const Words *words, size_t word)
{
    return words->edges[2 * word];
}

ALWAYS_INLINE size_t word_end(const Words *words, size_t word)
{
    return words->edges[2 * word + 1];
}

/* The first sixteen bytes of a word, each with the bits of `added`, and zeros after its end. */
ALWAYS_INLINE Lanes word_key(const Words *words, size_t word, int added)
{
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    size_t length = MIN(word_end(words, word) - word_begin(words, word), LANES);
    Lanes bytes = lanes_or(lanes_load(words->text + word_begin(words, word)), lanes_of(added));
    return simde_mm_and_si128(bytes, lanes_load((const char *)masks + LANES - length));
}

ALWAYS_INLINE size_t slot_of(Lanes key)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)simde_mm_cvtsi128_si64(key) * golden_ratio >> (BLOCK_BYTES - CHAR_BIT);
}

ALWAYS_INLINE bool keys_equal(Lanes a, Lanes b)
{
    return lanes_mask(simde_mm_cmpeq_epi8(a, b)) == UINT16_MAX;
}

/* A title's words in lower case. After the last comes a key of zeros, which equals no word. */
typedef struct {
    Lanes keys[TITLE_WORDS_MAX + 1];
    uint8_t slots[WORD_SLOTS]; /* the first word with each hash */
} TitleIndex;

ALWAYS_INLINE void index_title(const Words *title, TitleIndex *index)
{
    for (size_t at = 0; at < WORD_SLOTS; at += LANES)
        simde_mm_storeu_si128((Lanes *)(void *)(index->slots + at), lanes_of(0));
    index->keys[title->count] = lanes_of(0);
    for (size_t word = title->count; word-- > 0;) {
        index->keys[word] = word_key(title, word, ASCII_CASE_BIT);
        index->slots[slot_of(index->keys[word])] = (uint8_t)word;
    }
}

/* The masks have a bit for each of a URL's words. */
typedef struct {
    uint64_t found;     /* it is a word of the title */
    uint64_t continues; /* and follows the title's previous word and a hyphen */
    uint8_t title_words[URL_WORDS_MAX];
} Matches;

/* The loop has no branches, since they would be mispredicted. The host is left alone, because zstd
 * has seen it before. */
ALWAYS_INLINE void match_words(const Words *url, const TitleIndex *title, Matches *matches)
{
    uint64_t found = 0;
    uint64_t adjoining = 0;
    size_t next = 0;
    size_t previous_end = 0;
    for (size_t word = 1; word < url->count; word++) {
        size_t begin = word_begin(url, word);
        char separator = url->text[begin - 1];
        Lanes key = word_key(url, word, 0);
        size_t hashed = title->slots[slot_of(key)];
        bool is_next = keys_equal(key, title->keys[next]);
        bool is_hashed = keys_equal(key, title->keys[hashed]);
        bool is_found = (is_next | is_hashed) & (begin > HOST_START) & (separator != '.') &
                        (word_end(url, word) - begin < LANES);
        size_t title_word = hashed ^ ((hashed ^ next) & -(size_t)is_next);
        matches->title_words[word] = (uint8_t)title_word;
        found |= (uint64_t)is_found << word;
        adjoining |= (uint64_t)(is_next & (separator == '-') & (begin == previous_end + 1)) << word;
        next ^= (next ^ (title_word + 1)) & -(size_t)is_found;
        previous_end = word_end(url, word);
    }
    matches->found = found;
    matches->continues = adjoining & found & found << 1;
}

/* May copy a block too much, which saves a call for most runs. */
ALWAYS_INLINE char *copy_run(char *to, const char *from, size_t length)
{
    if (length > BLOCK_BYTES)
        return mempcpy(to, from, length);
    memcpy(to, from, BLOCK_BYTES);
    return to + length;
}

VECTOR_CLONES void slug_pack(Slice url, Slice title, Buffer *out)
{
    if (!url.length)
        return;
    Words title_words;
    Words words;
    TitleIndex index;
    Matches matches;
    find_words(title, TITLE_WORDS_MAX, &title_words);
    find_words(url, URL_WORDS_MAX, &words);
    index_title(&title_words, &index);
    match_words(&words, &index, &matches);

    char *packed = buffer_reserve(out, url.length);
    size_t copied = 0;
    size_t next = 0;
    for (uint64_t firsts = matches.found & ~matches.continues; firsts; firsts &= firsts - 1) {
        size_t first = (size_t)__builtin_ctzll(firsts);
        size_t more = (size_t)__builtin_ctzll(~(matches.continues >> first >> 1));
        size_t begin = word_begin(&words, first);
        if (word_end(&words, first + more) - begin < RUN_BYTES_MIN)
            continue;
        packed = copy_run(packed, words.text + copied, begin - copied);
        size_t skipped = (matches.title_words[first] - next) % TITLE_WORDS_MAX;
        *packed = (char)(SKIP_WORDS + skipped);
        packed += skipped != 0;
        *packed++ = (char)(TAKE_WORDS + more);
        next = matches.title_words[first] + more + 1;
        copied = word_end(&words, first + more);
    }
    packed = mempcpy(packed, url.data + copied, url.length - copied);
    out->length = (size_t)(packed - out->data);
}

/* Appends those of the words from `first` up to `end` that the title has, joined by hyphens. */
ALWAYS_INLINE void append_words(const Words *title, size_t first, size_t end, Buffer *out)
{
    char *to = buffer_reserve(out, SEARCHED_BYTES);
    end = MIN(end, title->count);
    for (size_t word = first; word < end; word++) {
        Lanes key = word_key(title, word, ASCII_CASE_BIT);
        memcpy(to, &key, sizeof key);
        to += MIN(word_end(title, word) - word_begin(title, word), LANES);
        *to++ = '-';
    }
    out->length = (size_t)(to - out->data) - (first < end);
}

static void append_format1_part(const Words *title, size_t start, size_t length, Buffer *out)
{
    for (size_t at = start; at < MIN(start + length, title->length); at++) {
        char byte = title->text[at];
        BUFFER_PUSH(out, char, g_ascii_isalnum(byte) ? (char)(byte | ASCII_CASE_BIT) : '-');
    }
}

VECTOR_CLONES void slug_unpack(Slice packed, Slice title, Buffer *out)
{
    Words words;
    find_words(title, TITLE_WORDS_MAX, &words);
    const uint8_t *bytes = (const uint8_t *)packed.data;
    for (size_t at = 0, next = 0, step = 0; at < packed.length; at += step) {
        size_t left = packed.length - at;
        uint8_t byte = bytes[at];
        step = 1;
        if (U8_IS_SINGLE(byte)) {
            Lanes run = lanes_load(bytes + at);
            step = MIN((size_t)__builtin_ctzll(lanes_mask(run) | 1U << LANES), left);
            memcpy(buffer_extend(out, step), &run, sizeof run);
        } else if (byte < SKIP_WORDS) {
            append_words(&words, next, next + byte - TAKE_WORDS + 1, out);
            next = (next + byte - TAKE_WORDS + 1) % TITLE_WORDS_MAX;
        } else if (byte < SKIP_WORDS + TITLE_WORDS_MAX) {
            next = (next + byte - SKIP_WORDS) % TITLE_WORDS_MAX;
        } else if (byte == FORMAT1_PART && left >= FORMAT1_PART_BYTES) {
            append_format1_part(&words, bytes[at + 1], bytes[at + 2], out);
            step = FORMAT1_PART_BYTES;
        } else {
            step = MIN(1 + (size_t)U8_COUNT_TRAIL_BYTES(byte), left);
            buffer_append(out, bytes + at, step);
        }
    }
}
