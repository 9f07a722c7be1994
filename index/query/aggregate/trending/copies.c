#include "index/query/aggregate/trending/copies.h"

#include "index/query/limits.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Shorter sentences are often alike by chance, so they are never taken for copies. */
enum {
    COPIED_WORDS_MIN = 4
};

/* Hashes a sentence by the text of its words, so that every partial result gets the same value. */
static uint64_t hash_by_text(TermSequence sentence, const TermOrdinals *terms, Buffer *room)
{
    uint32_t *numbers = buffer_reserve(room, sentence.count * sizeof *numbers);
    for (size_t i = 0; i < sentence.count; i++) {
        uint32_t ordinal = sentence.words[i].ordinal;
        numbers[i] = ordinal & TERM_FINGERPRINT_BIT
                         ? ordinal
                         : term_fingerprint(term_ordinals_text(terms, ordinal));
    }
    return XXH3_64bits(numbers, sentence.count * sizeof *numbers);
}

/* This is quicker than hash_by_text, but the value holds only for one table of ordinals. */
static uint64_t hash_by_ordinals(TermSequence sentence, Buffer *room)
{
    uint32_t *numbers = buffer_reserve(room, sentence.count * sizeof *numbers);
    for (size_t i = 0; i < sentence.count; i++)
        numbers[i] = sentence.words[i].ordinal;
    return XXH3_64bits(numbers, sentence.count * sizeof *numbers);
}

void copy_detector_init(CopyDetector *detector, const CountTable *first_parts,
                        const TermOrdinals *terms)
{
    *detector = (CopyDetector){.first_parts = first_parts, .terms = terms};
    count_table_init(&detector->seen, 0);
}

void copy_detector_clear(CopyDetector *detector)
{
    count_table_clear(&detector->seen);
    buffer_clear(&detector->numbers);
}

void copy_detector_start_part(CopyDetector *detector, const SegmentSelection *selected)
{
    detector->part = selected->part;
    detector->context = selected->matcher.context;
}

static uint32_t *first_part_of(const CountTable *first_parts, uint32_t sentence)
{
    return count_table_value(first_parts, sentence);
}

static bool is_in_an_earlier_part(CopyDetector *detector, TermSequence sentence)
{
    uint32_t number = count_table_find_integer(
        detector->first_parts, hash_by_text(sentence, detector->terms, &detector->numbers));
    return number != COUNT_TABLE_ABSENT &&
           *first_part_of(detector->first_parts, number) < detector->part;
}

bool copy_detector_is_original(CopyDetector *detector, TermSequence sentence)
{
    if (sentence.count < COPIED_WORDS_MIN)
        return true;
    if (detector->first_parts->count > 0 && is_in_an_earlier_part(detector, sentence))
        return false;
    /* Forgetting lets a sentence count once more, which is better than growing without bound. */
    if (detector->seen.count >= LIMIT_COUNTED_TERMS)
        count_table_clear(&detector->seen);
    uint32_t next = detector->seen.count;
    return count_table_add_integer(&detector->seen, hash_by_ordinals(sentence, &detector->numbers),
                                   detector->context) == next;
}

typedef struct {
    CountTable parts;      /* from hash_by_text of a sentence to the lowest part that has it */
    uint32_t part;         /* the one that is being read */
    QueryContext *context; /* of the step that is running */
    Buffer numbers;
} PartialFirstParts;

static void init(void *partial, G_GNUC_UNUSED const void *parameters)
{
    count_table_init(&((PartialFirstParts *)partial)->parts, sizeof(uint32_t));
}

static void note_sentence(PartialFirstParts *own, uint64_t hash, uint32_t part)
{
    uint32_t next = own->parts.count;
    uint32_t number = next < LIMIT_COUNTED_TERMS
                          ? count_table_add_integer(&own->parts, hash, own->context)
                          : count_table_find_integer(&own->parts, hash);
    if (number == COUNT_TABLE_ABSENT)
        return;
    uint32_t *first = first_part_of(&own->parts, number);
    *first = number == next ? part : MIN(*first, part);
}

static void note_story(TermSequence story, void *partial)
{
    PartialFirstParts *own = partial;
    while (story.count > 0) {
        TermSequence sentence = term_sequence_take_sentence(&story);
        if (sentence.count >= COPIED_WORDS_MIN)
            note_sentence(own, hash_by_text(sentence, NULL, &own->numbers), own->part);
    }
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialFirstParts *own = partial;
    own->part = selected->part;
    own->context = selected->matcher.context;
    term_reader_visit_known(selected, NULL, note_story, partial);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialFirstParts *own = partial;
    const CountTable *added = &((PartialFirstParts *)other)->parts;
    own->context = context;
    for (uint32_t i = 0; i < added->count; i++)
        note_sentence(own, count_table_integer(added, i), *first_part_of(added, i));
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    PartialFirstParts *own = partial;
    *(CountTable *)answer = own->parts;
    own->parts = (CountTable){0};
}

static void clear(void *partial)
{
    PartialFirstParts *own = partial;
    count_table_clear(&own->parts);
    buffer_clear(&own->numbers);
}

static const Collector first_parts_collector = {
    sizeof(PartialFirstParts), init, collect, merge, finish, clear};

void copies_find_first_parts(QueryContext *context, const Snapshot *snapshot,
                             const Selection *period, CountTable *first_parts)
{
    Aggregation finding = {&first_parts_collector, NULL, snapshot, period, SELECT_HITS};
    if (context->executor)
        aggregation_run(&finding, context, first_parts);
}
