#include "index/query/aggregate/trending/copies.h"

#include "index/query/aggregate/trending/integer_table.h"
#include "index/query/limits.h"

/* Shorter sentences are often alike by chance, so they are never taken for copies. */
enum {
    COPIED_WORDS_MIN = 4
};

/* Hashes a sentence by the text of its words, so that every partial result gets the same value. */
static gpointer hash_by_text(TermSequence sentence, const TermOrdinals *terms, Buffer *room)
{
    uint32_t *numbers = buffer_reserve(room, sentence.count * sizeof *numbers);
    for (size_t i = 0; i < sentence.count; i++) {
        uint32_t ordinal = sentence.words[i].ordinal;
        numbers[i] = ordinal & TERM_FINGERPRINT_BIT
                         ? ordinal
                         : term_fingerprint(term_ordinals_text(terms, ordinal));
    }
    return GSIZE_TO_POINTER(XXH3_64bits(numbers, sentence.count * sizeof *numbers));
}

/* This is quicker than hash_by_text, but the value holds only for one table of ordinals. */
static gpointer hash_by_ordinals(TermSequence sentence, Buffer *room)
{
    uint32_t *numbers = buffer_reserve(room, sentence.count * sizeof *numbers);
    for (size_t i = 0; i < sentence.count; i++)
        numbers[i] = sentence.words[i].ordinal;
    return GSIZE_TO_POINTER(XXH3_64bits(numbers, sentence.count * sizeof *numbers));
}

void copy_detector_init(CopyDetector *detector, GHashTable *first_parts, const TermOrdinals *terms)
{
    *detector = (CopyDetector){first_parts, terms, .seen = integer_table_new()};
}

void copy_detector_clear(CopyDetector *detector)
{
    g_clear_pointer(&detector->seen, g_hash_table_unref);
    buffer_clear(&detector->numbers);
}

static bool is_in_an_earlier_part(CopyDetector *detector, TermSequence sentence)
{
    gpointer hash = hash_by_text(sentence, detector->terms, &detector->numbers);
    gpointer first = NULL;
    return g_hash_table_lookup_extended(detector->first_parts, hash, NULL, &first) &&
           GPOINTER_TO_UINT(first) < detector->part;
}

bool copy_detector_is_original(CopyDetector *detector, TermSequence sentence)
{
    if (sentence.count < COPIED_WORDS_MIN)
        return true;
    if (detector->first_parts && is_in_an_earlier_part(detector, sentence))
        return false;
    /* Forgetting lets a sentence count once more, which is better than growing without bound. */
    if (g_hash_table_size(detector->seen) >= LIMIT_COUNTED_TERMS)
        g_hash_table_remove_all(detector->seen);
    return g_hash_table_add(detector->seen, hash_by_ordinals(sentence, &detector->numbers));
}

typedef struct {
    GHashTable *parts; /* from hash_by_text of a sentence to the lowest part that has it */
    uint32_t part;     /* the one that is being read */
    Buffer numbers;
} PartialFirstParts;

static void init(void *partial, G_GNUC_UNUSED const void *parameters)
{
    ((PartialFirstParts *)partial)->parts = integer_table_new();
}

static void note_sentence(gpointer hash, gpointer part, gpointer parts)
{
    gpointer first = NULL;
    bool known = g_hash_table_lookup_extended(parts, hash, NULL, &first);
    if (known ? GPOINTER_TO_UINT(part) < GPOINTER_TO_UINT(first)
              : g_hash_table_size(parts) < LIMIT_COUNTED_TERMS)
        g_hash_table_insert(parts, hash, part);
}

static void note_story(TermSequence story, void *partial)
{
    PartialFirstParts *own = partial;
    while (story.count > 0) {
        TermSequence sentence = term_sequence_take_sentence(&story);
        if (sentence.count >= COPIED_WORDS_MIN)
            note_sentence(hash_by_text(sentence, NULL, &own->numbers), GUINT_TO_POINTER(own->part),
                          own->parts);
    }
}

static void collect(void *partial, SegmentSelection *selected)
{
    ((PartialFirstParts *)partial)->part = selected->part;
    term_reader_visit_known(selected, NULL, note_story, partial);
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    g_hash_table_foreach(((PartialFirstParts *)other)->parts, note_sentence,
                         ((PartialFirstParts *)partial)->parts);
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    *(GHashTable **)answer = g_hash_table_ref(((PartialFirstParts *)partial)->parts);
}

static void clear(void *partial)
{
    PartialFirstParts *own = partial;
    g_hash_table_unref(own->parts);
    buffer_clear(&own->numbers);
}

static const Collector first_parts_collector = {
    sizeof(PartialFirstParts), init, collect, merge, finish, clear};

GHashTable *copies_find_first_parts(QueryContext *context, const Snapshot *snapshot,
                                    const Selection *period)
{
    GHashTable *parts = NULL;
    Aggregation finding = {&first_parts_collector, NULL, snapshot, period, SELECT_HITS};
    if (context->executor)
        aggregation_run(&finding, context, (void *)&parts);
    return parts;
}
