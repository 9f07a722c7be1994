#include "index/query/aggregate/terms/word_list.h"

void word_list_clear(WordList *list)
{
    buffer_clear(&list->ordinals);
    buffer_clear(&list->traits);
    buffer_clear(&list->sentences);
    buffer_clear(&list->gaps);
}

static uint8_t with_link(unsigned traits, unsigned link)
{
    return (uint8_t)((traits & ~(unsigned)TRAIT_LINK) | (link & TRAIT_LINK));
}

void word_list_add(WordList *list, FormTerm term, WordLink link)
{
    BUFFER_PUSH(&list->ordinals, uint32_t, (uint32_t)term);
    BUFFER_PUSH(&list->traits, uint8_t, with_link(form_term_traits(term), link));
}

void word_list_end_sentence(WordList *list)
{
    BUFFER_PUSH(&list->sentences, uint32_t, (uint32_t)list->traits.length);
}

/* The pieces of a field, and room for what is made of them. */
typedef struct {
    const FormTerm *pieces;
    size_t count;
    uint32_t earlier_words; /* those of the list before this field */
    uint32_t *ordinals;
    uint8_t *traits;
    uint32_t *sentence_ends;
    uint32_t *gaps; /* the index of each gap among the pieces */
} Field;

typedef struct {
    uint32_t words;
    uint32_t sentences; /* a last one that no gap ends may be missing */
} FieldCounts;

/* Lists the words and the gaps, and returns how many words there are. Every piece is written to
 * both lists and stays in one, since a branch would often be mispredicted. */
static uint32_t separate_pieces(Field field)
{
    size_t words = 0;
    for (size_t piece = 0; piece < field.count; piece++) {
        FormTerm term = field.pieces[piece];
        field.ordinals[words] = (uint32_t)term;
        field.traits[words] = form_term_traits(term);
        field.gaps[piece - words] = (uint32_t)piece;
        words += form_term_traits(term) / TRAIT_TOKEN;
    }
    return (uint32_t)words;
}

/* This is form_ends_sentence for the traits of a gap and of the piece before it. */
static bool ends_sentence(unsigned previous, unsigned gap)
{
    bool is_void = ((previous & TRAIT_ABBREVIATION) != 0) & ((gap & TRAIT_PERIOD) != 0);
    return ((gap & TRAIT_STOP) != 0) & !is_void;
}

/* Of several gaps in a row, the first gives the next word its link. */
static FieldCounts split_field(Field field)
{
    FieldCounts counts = {separate_pieces(field), 0};
    uint32_t ended = 0; /* the words of the sentences so far */
    for (uint32_t gap = 0, linked = 0; gap < field.count - counts.words; gap++) {
        uint32_t piece = field.gaps[gap];
        uint32_t word = piece - gap;
        uint8_t traits = form_term_traits(field.pieces[piece]);
        if (G_LIKELY(word != linked))
            field.traits[word] = with_link(field.traits[word], traits);
        linked = word;
        uint8_t previous = piece > 0 ? form_term_traits(field.pieces[piece - 1]) : 0;
        bool ends = ends_sentence(previous, traits) & (word > ended);
        field.sentence_ends[counts.sentences] = field.earlier_words + word;
        counts.sentences += ends;
        ended = ends ? word : ended;
    }
    return counts;
}

void word_list_add_field(WordList *list, const FormTerm *pieces, size_t count)
{
    Field field = {.pieces = pieces,
                   .count = count,
                   .earlier_words = (uint32_t)list->traits.length,
                   .ordinals = buffer_reserve(&list->ordinals, count * sizeof(uint32_t)),
                   .traits = buffer_reserve(&list->traits, count),
                   .sentence_ends = buffer_reserve(&list->sentences, count * sizeof(uint32_t)),
                   .gaps = buffer_reserve(&list->gaps, count * sizeof(uint32_t))};
    FieldCounts counts = split_field(field);
    if (counts.words == 0)
        return;
    field.traits[0] = with_link(field.traits[0], LINK_NONE);
    list->ordinals.length += counts.words * sizeof(uint32_t);
    list->traits.length += counts.words;
    list->sentences.length += counts.sentences * sizeof(uint32_t);
    if (counts.sentences == 0 || field.sentence_ends[counts.sentences - 1] < list->traits.length)
        word_list_end_sentence(list);
}
