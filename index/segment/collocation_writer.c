#include "index/segment/collocation_writer.h"

#include "base/sort.h"
#include "index/segment/postings.h"

enum {
    SAMPLE_STRIDE = 32,   /* every such story is in the sample */
    SAMPLED_USES_MIN = 4, /* a rarer pair is quickly found in the text */
    /* How many times likelier than chance an associated pair is. That leaves out the many pairs
     * with a word like "the" or "of", which would take all of the budget. */
    ASSOCIATION_MIN = 32,
    /* Nearly every long story holds both words of a pair like "of the". So with long stories the
     * commonest pairs get a budget of their own: a bit for each TOKENS_A_COMMON_BIT tokens. */
    LONG_STORIES_TOKENS = 256,
    TOKENS_A_COMMON_BIT = 3,
    TOKENS_A_USE_MAX = 200,  /* fewer uses are not worth a look at every token */
    COLLOCATIONS_MAX = 4096, /* of each kind */
    BITS_A_USE = 6, /* an estimate: a posting takes more, but a story may use a pair again */
    FILTER_HASH_BITS = 17,
    SLOT_HASH_BITS = 15,
    SLOTS = 1 << SLOT_HASH_BITS,
    KEY_BITS = 64,
    KEY_AND_OFFSET_BYTES = 11,
};

typedef enum {
    PAIR_ASSOCIATED,
    PAIR_COMMON,
    PAIR_KINDS,
} PairKind;

typedef struct {
    uint64_t key; /* the collocation_key of the vocabulary's terms */
    uint32_t last_story;
    uint32_t story_count;
    PostingsCursor cursor;
    PairKind kind;
} Collocation;

typedef struct {
    uint32_t story;
    uint32_t collocation;
} Occurrence;

void collocation_writer_clear(CollocationWriter *writer)
{
    buffer_clear(&writer->chosen);
    buffer_clear(&writer->filter);
    buffer_clear(&writer->slots);
    buffer_clear(&writer->occurrences);
    buffer_clear(&writer->counts);
    buffer_clear(&writer->entries);
    buffer_clear(&writer->keys);
    buffer_clear(&writer->spare);
}

static inline size_t hash_of(uint64_t key, unsigned bits)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return key * golden_ratio >> (KEY_BITS - bits);
}

static uint32_t first_of(uint64_t key)
{
    return (uint32_t)(key >> COLLOCATION_TERM_BITS);
}

/* Lists the terms of the sample's tokens in `writer->keys`, and returns how many they are. A
 * character of an unspaced script counts as a seam. A string of those must also have no gaps, which
 * postings of pairs could not decide. */
static size_t take_sample(CollocationWriter *writer, const Codebook *book, AnalysedMonth month)
{
    const FormCode *codes = BUFFER_ITEMS(&book->codes, FormCode);
    const uint8_t *flags = vocabulary_flags(month.batch->vocabulary);
    writer->keys.length = 0;
    for (uint32_t i = SAMPLE_STRIDE - 1; i < month.count; i += SAMPLE_STRIDE) {
        const AnalysedStory *story = month.stories[i];
        const uint32_t *forms = analysed_forms(month.batch, story);
        size_t length = analysed_story_length(story);
        uint32_t *terms = buffer_reserve(&writer->keys, length * sizeof *terms);
        size_t count = 0;
        for (size_t at = story->label_count; at < length; at++) {
            terms[count] = flags[forms[at]] & FORM_CHARACTER ? book->seam : codes[forms[at]].term;
            count += terms[count] != VOCABULARY_NO_TERM;
        }
        writer->keys.length += count * sizeof *terms;
    }
    return BUFFER_COUNT(&writer->keys, uint32_t);
}

/* Lists, sorted, each use of a pair whose terms are neither too rare nor too common to qualify. */
static void list_pairs(CollocationWriter *writer, const Codebook *book, size_t tokens)
{
    size_t uses_max = writer->takes_common_pairs ? tokens : tokens / ASSOCIATION_MIN;
    const uint32_t *terms = BUFFER_ITEMS(&writer->keys, uint32_t);
    writer->counts.length = writer->entries.length = 0;
    uint32_t *counts = buffer_append_zeros(&writer->counts, (book->seam + 1) * sizeof *counts);
    for (size_t i = 0; i < tokens; i++)
        counts[terms[i]]++;
    counts[book->seam] = 0;

    SortEntry *pairs = buffer_reserve(&writer->entries, tokens * sizeof *pairs);
    size_t count = 0;
    for (size_t i = 1; i < tokens; i++) {
        uint32_t first = counts[terms[i - 1]];
        uint32_t second = counts[terms[i]];
        pairs[count] = (SortEntry){collocation_key(terms[i - 1], terms[i]), 0};
        count += (MIN(first, second) >= SAMPLED_USES_MIN) & (MAX(first, second) <= uses_max);
    }
    writer->entries.length = count * sizeof *pairs;
    sort_entries(&writer->entries, &writer->spare);
}

static PairKind kind_of(const CollocationWriter *writer, uint64_t key, size_t uses, size_t tokens)
{
    const uint32_t *counts = BUFFER_ITEMS(&writer->counts, uint32_t);
    size_t product = (size_t)counts[first_of(key)] * counts[(uint32_t)key];
    return uses * tokens / ASSOCIATION_MIN >= product ? PAIR_ASSOCIATED : PAIR_COMMON;
}

/* Replaces the uses by the pairs that qualify, commonest first. Each item indexes `writer->keys`.
 * Returns how many uses they have. */
static size_t rank_pairs(CollocationWriter *writer, size_t tokens)
{
    SortEntry *entries = BUFFER_ITEMS(&writer->entries, SortEntry);
    size_t count = BUFFER_COUNT(&writer->entries, SortEntry);
    uint32_t kept = 0;
    size_t all_uses = 0;
    writer->keys.length = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        uint64_t key = entries[begin].key;
        while (end < count && entries[end].key == key)
            end++;
        size_t uses = end - begin;
        if (uses < SAMPLED_USES_MIN ||
            (!writer->takes_common_pairs && kind_of(writer, key, uses, tokens) == PAIR_COMMON))
            continue;
        BUFFER_PUSH(&writer->keys, uint64_t, key);
        entries[kept] = (SortEntry){UINT32_MAX - uses, kept};
        kept++;
        all_uses += uses;
    }
    writer->entries.length = kept * sizeof *entries;
    sort_entries(&writer->entries, &writer->spare);
    return all_uses;
}

/* The slot that holds the pair, or else the empty one where it belongs. */
static inline uint16_t *slot_of(const CollocationWriter *writer, uint64_t key)
{
    const Collocation *chosen = BUFFER_ITEMS(&writer->chosen, Collocation);
    uint16_t *slots = BUFFER_ITEMS(&writer->slots, uint16_t);
    /* These are not the filter's bits, so a pair that passed it by chance finds an empty slot. */
    size_t slot = hash_of(key, FILTER_HASH_BITS + SLOT_HASH_BITS) % SLOTS;
    while ((slots[slot] != 0) & (chosen[MAX(slots[slot], 1) - 1].key != key))
        slot = (slot + 1) % SLOTS;
    return &slots[slot];
}

/* Takes the ranked pairs of each kind while `bits` of the sample are left for that kind. */
static void take_ranked(CollocationWriter *writer, size_t tokens, size_t stories,
                        double bits[PAIR_KINDS])
{
    writer->filter.length = writer->slots.length = 0;
    uint64_t *filter = buffer_append_zeros(&writer->filter, (1 << FILTER_HASH_BITS) / CHAR_BIT);
    buffer_append_zeros(&writer->slots, SLOTS * sizeof(uint16_t));
    const SortEntry *ranked = BUFFER_ITEMS(&writer->entries, SortEntry);
    size_t taken[PAIR_KINDS] = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&writer->entries, SortEntry); i++) {
        uint64_t key = BUFFER_ITEMS(&writer->keys, uint64_t)[ranked[i].item];
        size_t uses = UINT32_MAX - ranked[i].key;
        PairKind kind = kind_of(writer, key, uses, tokens);
        if (bits[kind] <= 0 || taken[kind] == COLLOCATIONS_MAX)
            continue;
        taken[kind]++;
        BUFFER_PUSH(&writer->chosen, Collocation,
                    (Collocation){.key = key, .last_story = UINT32_MAX, .kind = kind});
        *slot_of(writer, key) = (uint16_t)BUFFER_COUNT(&writer->chosen, Collocation);
        bitmap_set(filter, hash_of(key, FILTER_HASH_BITS));
        /* No postings take more than a bitmap does. */
        bits[kind] -= (double)MIN(uses * BITS_A_USE, stories);
    }
}

void collocation_writer_choose(CollocationWriter *writer, const Codebook *book, AnalysedMonth month,
                               double bits_a_token)
{
    writer->chosen.length = writer->occurrences.length = 0;
    size_t tokens = take_sample(writer, book, month);
    if (tokens < (size_t)SAMPLED_USES_MIN * ASSOCIATION_MIN)
        return;
    size_t stories = month.count / SAMPLE_STRIDE;
    writer->takes_common_pairs = tokens >= stories * LONG_STORIES_TOKENS;
    list_pairs(writer, book, tokens);
    if (rank_pairs(writer, tokens) < tokens / TOKENS_A_USE_MAX)
        return;
    double bits[PAIR_KINDS] = {[PAIR_ASSOCIATED] = (double)tokens * bits_a_token,
                               [PAIR_COMMON] = (double)tokens / TOKENS_A_COMMON_BIT};
    take_ranked(writer, tokens, stories, bits);
}

VECTOR_CLONES void collocation_writer_note(CollocationWriter *writer, uint32_t story,
                                           const uint32_t *terms, size_t count)
{
    if (writer->chosen.length == 0)
        return;
    const uint64_t *filter = BUFFER_ITEMS(&writer->filter, uint64_t);
    writer->keys.length = 0;
    uint64_t *keys = buffer_reserve(&writer->keys, count * sizeof *keys);
    size_t passed = 0;
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++) {
        uint64_t key = collocation_key(terms[i - 1], terms[i]);
        keys[passed] = key;
        passed += bitmap_get(filter, hash_of(key, FILTER_HASH_BITS));
    }

    Occurrence *found = buffer_reserve(&writer->occurrences, passed * sizeof *found);
    size_t added = 0;
    for (size_t i = 0; i < passed; i++) {
        uint32_t slot = *slot_of(writer, keys[i]);
        Collocation *pair = &BUFFER_ITEMS(&writer->chosen, Collocation)[MAX(slot, 1) - 1];
        uint32_t is_new = (slot != 0) & (pair->last_story != story);
        pair->last_story += (story - pair->last_story) & -is_new;
        pair->story_count += is_new;
        found[added] = (Occurrence){story, slot - 1};
        added += is_new;
    }
    writer->occurrences.length += added * sizeof *found;
}

/* Lists the commonest pairs that fit the budget of their kind, sorted by the segment's keys. */
static void list_fitting(CollocationWriter *writer, const Codebook *book, PostingsLayout layout,
                         size_t budgets[PAIR_KINDS])
{
    const TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    const Collocation *chosen = BUFFER_ITEMS(&writer->chosen, Collocation);
    writer->entries.length = 0;
    for (uint32_t i = 0; i < BUFFER_COUNT(&writer->chosen, Collocation); i++) {
        /* The sample's tokens run on from one field to the next, so a pair may be in no story. */
        if (chosen[i].story_count == 0)
            continue;
        size_t size = postings_size(layout, chosen[i].story_count) + KEY_AND_OFFSET_BYTES;
        size_t *budget = &budgets[chosen[i].kind];
        if (size > *budget) {
            *budget = 0; /* No rarer pair of this kind is taken in its place. */
            continue;
        }
        *budget -= size;
        uint64_t key = collocation_key(uses[first_of(chosen[i].key)].number - 1,
                                       uses[(uint32_t)chosen[i].key].number - 1);
        BUFFER_PUSH(&writer->entries, SortEntry, (SortEntry){key, i});
    }
    sort_entries(&writer->entries, &writer->spare);
}

void collocation_writer_write(CollocationWriter *writer, const Codebook *book, size_t budget,
                              FileWriter *file)
{
    PostingsLayout layout = {file->header.info.stories, 0};
    size_t budgets[PAIR_KINDS] = {[PAIR_ASSOCIATED] = budget,
                                  [PAIR_COMMON] =
                                      file->header.info.words / TOKENS_A_COMMON_BIT / CHAR_BIT};
    list_fitting(writer, book, layout, budgets);
    const SortEntry *sorted = BUFFER_ITEMS(&writer->entries, SortEntry);
    size_t count = BUFFER_COUNT(&writer->entries, SortEntry);
    file_writer_begin(file, SECTION_COLLOCATION_KEYS);
    for (size_t i = 0; i < count; i++)
        BUFFER_PUSH(&file->out, uint64_t, sorted[i].key);
    file_writer_end(file);

    Collocation *chosen = BUFFER_ITEMS(&writer->chosen, Collocation);
    Buffer *offsets = &writer->keys;
    offsets->length = 0;
    BUFFER_PUSH(offsets, uint64_t, 0);
    file_writer_begin(file, SECTION_COLLOCATION_POSTINGS);
    size_t base = file->out.length;
    for (size_t i = 0; i < count; i++) {
        Collocation *pair = &chosen[sorted[i].item];
        pair->cursor = postings_reserve(&file->out, base, layout, pair->story_count);
        BUFFER_PUSH(offsets, uint64_t, file_writer_position(file));
    }
    /* A reserved list starts after its count, so only a pair that was left out has position 0. */
    const Occurrence *occurrences = BUFFER_ITEMS(&writer->occurrences, Occurrence);
    for (size_t i = 0; i < BUFFER_COUNT(&writer->occurrences, Occurrence); i++) {
        PostingsCursor *cursor = &chosen[occurrences[i].collocation].cursor;
        if (cursor->high_position)
            postings_put(cursor, (uint8_t *)file->out.data + base, occurrences[i].story, 0, 0);
    }
    file_writer_end(file);
    file_writer_offsets(file, SECTION_COLLOCATION_OFFSETS, offsets);
}
