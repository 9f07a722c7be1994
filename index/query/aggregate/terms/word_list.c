#include "index/query/aggregate/terms/word_list.h"

#include "base/lanes_512.h"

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

#ifdef VECTOR_512
/* The lower or upper halves of sixteen FormTerms. */
VECTOR_512 ALWAYS_INLINE __m512i halves(const FormTerm *terms, bool upper)
{
    __m512i places = _mm512_add_epi32(_mm512_add_epi32(wide_lanes(), wide_lanes()), wide_of(upper));
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(terms), places,
                                     _mm512_loadu_si512(terms + WIDE_WORDS));
}

VECTOR_512 ALWAYS_INLINE unsigned having(__m512i traits, unsigned trait)
{
    return _mm512_test_epi32_mask(traits, wide_of(trait));
}

VECTOR_512 ALWAYS_INLINE __m512i only(unsigned chosen, __m512i numbers)
{
    return _mm512_maskz_compress_epi32((__mmask16)chosen, numbers);
}

/* A word takes its link from the piece before it, and starts a sentence if that piece ends one. The
 * rare field with two gaps in a row is left to the plain version. */
VECTOR_512 static FieldCounts split_field_512(Field field)
{
    FieldCounts counts = {0};
    __m512i earlier = wide_of(TRAIT_TOKEN);
    for (size_t piece = 0; piece < field.count; piece += WIDE_NUMBERS) {
        __m512i traits = halves(field.pieces + piece, true);
        __m512i previous = _mm512_alignr_epi32(traits, earlier, WIDE_NUMBERS - 1);
        __m512i before_that = _mm512_alignr_epi32(traits, earlier, WIDE_NUMBERS - 2);
        earlier = traits;
        unsigned present = (uint16_t)wide_first(field.count - piece);
        unsigned tokens = having(traits, TRAIT_TOKEN) & present;
        unsigned after_gap = ~having(previous, TRAIT_TOKEN) & present;
        if (G_UNLIKELY(after_gap & ~tokens))
            return split_field(field);
        __m512i linked = (traits & ~wide_of(TRAIT_LINK)) | (previous & wide_of(TRAIT_LINK));
        _mm512_storeu_si512(field.ordinals + counts.words,
                            only(tokens, halves(field.pieces + piece, false)));
        _mm_storeu_si128((void *)(field.traits + counts.words),
                         _mm512_cvtepi32_epi8(only(tokens, linked)));
        unsigned stops =
            after_gap & having(previous, TRAIT_STOP) &
            ~(having(previous, TRAIT_PERIOD) & having(before_that, TRAIT_ABBREVIATION));
        unsigned starts = _pext_u32(stops, tokens) & (counts.words > 0 ? ~0U : ~1U);
        __m512i words = _mm512_add_epi32(wide_lanes(), wide_of(field.earlier_words + counts.words));
        _mm512_storeu_si512(field.sentence_ends + counts.sentences, only(starts, words));
        counts.sentences += (uint32_t)__builtin_popcount(starts);
        counts.words += (uint32_t)__builtin_popcount(tokens);
    }
    return counts;
}
#endif

void word_list_add_field(WordList *list, const FormTerm *pieces, size_t count)
{
    Field field = {.pieces = pieces,
                   .count = count,
                   .earlier_words = (uint32_t)list->traits.length,
                   .ordinals = buffer_reserve(&list->ordinals, count * sizeof(uint32_t)),
                   .traits = buffer_reserve(&list->traits, count),
                   .sentence_ends = buffer_reserve(&list->sentences, count * sizeof(uint32_t)),
                   .gaps = buffer_reserve(&list->gaps, count * sizeof(uint32_t))};
    FieldCounts counts = VECTOR_BEST(split_field)(field);
    if (counts.words == 0)
        return;
    field.traits[0] = with_link(field.traits[0], LINK_NONE);
    list->ordinals.length += counts.words * sizeof(uint32_t);
    list->traits.length += counts.words;
    list->sentences.length += counts.sentences * sizeof(uint32_t);
    if (counts.sentences == 0 || field.sentence_ends[counts.sentences - 1] < list->traits.length)
        word_list_end_sentence(list);
}
