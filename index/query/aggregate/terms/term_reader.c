#include "index/query/aggregate/terms/term_reader.h"

#include "index/text/analyser.h"

enum {
    WORK_PIECE = 3
};

/* Whether the form is known, is no character, and has no spelling to count. */
static bool is_plain(FormTerm term)
{
    const FormTerm tested =
        UINT64_MAX << FORM_TERM_SPELLING_SHIFT | form_term_of_traits(TRAIT_KNOWN | TRAIT_CHARACTER);
    return (term & tested) == form_term_of_traits(TRAIT_KNOWN);
}

static void count_spelling(TermReader *reader, FormTerm term, uint32_t uses)
{
    size_t number = term >> FORM_TERM_SPELLING_SHIFT;
    if (number == 0 ||
        (reader->spells_only_characters && !traits_are_of_characters(form_term_traits(term))))
        return;
    Buffer *all = &reader->spelling_uses;
    if (number > BUFFER_COUNT(all, uint64_t))
        buffer_append_zeros(all, number * sizeof(uint64_t) - all->length);
    BUFFER_ITEMS(all, uint64_t)[number - 1] += uses;
}

void term_reader_count_spellings(TermReader *reader)
{
    const uint64_t *uses = BUFFER_ITEMS(&reader->spelling_uses, uint64_t);
    for (uint32_t number = 0; number < BUFFER_COUNT(&reader->spelling_uses, uint64_t); number++)
        if (uses[number] > 0)
            spellings_count(&reader->translator->terms->spellings, number, uses[number]);
    reader->spelling_uses.length = 0;
}

static const _Atomic FormTerm *known_forms(const TermReader *reader)
{
    return BUFFER_ITEMS(&reader->translator->forms, _Atomic FormTerm);
}

static uint32_t form_at(const TermReader *reader, uint32_t piece)
{
    return BUFFER_ITEMS(&reader->field.forms, uint32_t)[piece];
}

static FormTerm term_of_run(TermReader *reader, const Matcher *matcher, Word word)
{
    GString *text = g_string_truncate(matcher->context->text, 0);
    words_append_term(&reader->field, matcher, word, text);
    size_t folded = text->len;
    if (reader->translator->adds_words)
        words_append_characters(&reader->field, matcher, word, text);
    return term_translator_characters(reader->translator, (Slice){text->str, folded},
                                      (Slice){text->str + folded, text->len - folded},
                                      matcher->context);
}

static bool is_unspaced(const TermReader *reader, const Matcher *matcher, Word word)
{
    return word_is_unspaced(words_term(matcher, form_at(reader, word.begin)));
}

static WordLink link_between(TermReader *reader, const Matcher *matcher, Word first, Word second)
{
    if (first.end == second.begin)
        return LINK_PLAIN;
    if (first.flags & second.flags & FORM_CHARACTER && is_unspaced(reader, matcher, first) &&
        is_unspaced(reader, matcher, second))
        return LINK_NONE;
    return form_term_traits(
               term_translator_form(reader->translator, matcher, form_at(reader, first.end))) &
           TRAIT_LINK;
}

static void add_word(TermReader *reader, FormTerm term, WordLink link)
{
    BUFFER_PUSH(&reader->ordinals, uint32_t, (uint32_t)term);
    BUFFER_PUSH(&reader->traits, uint8_t,
                (uint8_t)((form_term_traits(term) & ~TRAIT_LINK) | (int)link));
}

static void end_sentence(TermReader *reader)
{
    BUFFER_PUSH(&reader->sentences, uint32_t, (uint32_t)reader->traits.length);
}

/* Reads a field in which a dictionary has to join characters into words. */
static void read_characters(TermReader *reader, Matcher *matcher, Slice codes)
{
    words_read(&reader->field, matcher, codes);
    const Word *words = BUFFER_ITEMS(&reader->field.words, Word);
    size_t count = BUFFER_COUNT(&reader->field.words, Word);
    for (size_t i = 0; i < count; i++) {
        FormTerm term =
            words[i].end - words[i].begin == 1
                ? term_translator_form(reader->translator, matcher, form_at(reader, words[i].begin))
                : term_of_run(reader, matcher, words[i]);
        count_spelling(reader, term, 1);
        add_word(reader, term,
                 i > 0 ? link_between(reader, matcher, words[i - 1], words[i]) : LINK_NONE);
        if (i + 1 == count || words[i + 1].starts_sentence)
            end_sentence(reader);
    }
}

/* The decoded pieces of a field, and room for what is made of them. */
typedef struct {
    const uint32_t *forms;
    size_t pieces;
    uint32_t *ordinals;
    uint8_t *traits;
    uint32_t *gaps; /* the index of each gap among the pieces */
    size_t words;
    bool has_spellings;
} Field;

/* Lists the words and the gaps. Every piece is written to both lists and stays in one, since a
 * branch would often be mispredicted. Returns false if it meets a character. */
static bool separate_pieces(TermReader *reader, const Matcher *matcher, Field *field)
{
    const _Atomic FormTerm *known = known_forms(reader);
    const Field own = *field;
    size_t words = 0;
    for (size_t piece = 0; piece < own.pieces; piece++) {
        FormTerm term = atomic_load_explicit(&known[own.forms[piece]], memory_order_acquire);
        if (G_UNLIKELY(!is_plain(term))) {
            if (form_flags(&matcher->forms, own.forms[piece]) & FORM_CHARACTER)
                return false;
            term = term_translator_form(reader->translator, matcher, own.forms[piece]);
            field->has_spellings |= term >> FORM_TERM_SPELLING_SHIFT != 0;
        }
        own.ordinals[words] = (uint32_t)term;
        own.traits[words] = form_term_traits(term);
        own.gaps[piece - words] = (uint32_t)piece;
        words += form_term_traits(term) / TRAIT_TOKEN;
    }
    field->words = words;
    return true;
}

/* Gives the word after each gap its link, and ends the sentences. */
static void apply_gaps(TermReader *reader, const Matcher *matcher, Field field)
{
    const _Atomic FormTerm *known = known_forms(reader);
    const uint8_t *flags = matcher->forms.flags;
    size_t gaps = field.pieces - field.words;
    uint32_t *first_end = buffer_reserve(&reader->sentences, (gaps + 1) * sizeof *first_end);
    uint32_t *end = first_end;
    size_t before = reader->traits.length;
    size_t ended = 0; /* the words of the sentences so far */
    for (size_t gap = 0, linked = 0; gap < gaps; gap++) {
        size_t piece = field.gaps[gap];
        size_t word = piece - gap;
        uint32_t form = field.forms[piece];
        uint8_t link = form_term_traits(atomic_load_explicit(&known[form], memory_order_relaxed));
        if (G_LIKELY(word != linked))
            field.traits[word] = (field.traits[word] & ~TRAIT_LINK) | (link & TRAIT_LINK);
        linked = word;
        uint8_t previous = piece > 0 ? flags[field.forms[piece - 1]] : 0;
        bool ends = form_ends_sentence(previous, flags[form]) & (word > ended);
        *end = (uint32_t)(before + word);
        end += ends;
        ended = ends ? word : ended;
    }
    field.traits[0] &= (uint8_t)~TRAIT_LINK;
    *end = (uint32_t)(before + field.words);
    end += field.words > ended;
    reader->sentences.length += (size_t)(end - first_end) * sizeof *end;
}

static void read_field(TermReader *reader, Matcher *matcher, Slice codes)
{
    Buffer *forms = &reader->field.forms;
    forms->length = 0;
    size_t pieces = codes_decode(matcher->stoppers, matcher->forms.count, codes, forms);
    query_context_spend(matcher->context, pieces * WORK_PIECE);
    Field field = {.forms = BUFFER_ITEMS(forms, uint32_t),
                   .pieces = pieces,
                   .ordinals = buffer_reserve(&reader->ordinals, pieces * sizeof(uint32_t)),
                   .traits = buffer_reserve(&reader->traits, pieces),
                   .gaps = buffer_reserve(&reader->gaps, pieces * sizeof(uint32_t))};
    if (!separate_pieces(reader, matcher, &field)) {
        read_characters(reader, matcher, codes);
        return;
    }
    for (size_t piece = 0; field.has_spellings && piece < pieces; piece++)
        count_spelling(reader,
                       term_translator_form(reader->translator, matcher, field.forms[piece]), 1);
    apply_gaps(reader, matcher, field);
    reader->ordinals.length += field.words * sizeof(uint32_t);
    reader->traits.length += field.words;
}

static void read_row(TermReader *reader, Matcher *matcher)
{
    if (!reader->stories)
        reader->stories = story_reader_new();
    Buffer *title = &reader->field.forms;
    title->length = 0;
    story_reader_text(reader->stories, matcher->segment, matcher->codes.title, title);
    GString *text = g_string_truncate(matcher->context->text, 0);
    if (title->length > 0 && g_utf8_validate_len(title->data, title->length, NULL))
        analyser_fold((Slice){title->data, title->length}, text);
    FormTerm term = term_translator_text(reader->translator, (Slice){text->str, text->len},
                                         (Slice){title->data, title->length}, matcher->context);
    count_spelling(reader, term, story_weight(matcher->segment, matcher->story));
    add_word(reader, term, LINK_NONE);
    end_sentence(reader);
}

TermSequence term_reader_read(TermReader *reader, SegmentSelection *selected, uint32_t story)
{
    Matcher *matcher = segment_selection_read(selected, story);
    size_t first = reader->traits.length;
    size_t title_words = 0;
    if (segment_selection_is_ngrams(selected)) {
        read_row(reader, matcher);
    } else {
        read_field(reader, matcher, matcher->codes.title);
        title_words = reader->traits.length - first;
        read_field(reader, matcher, matcher->codes.body);
    }
    query_context_reserve(matcher->context, &reader->reservation,
                          reader->ordinals.capacity + reader->traits.capacity +
                              reader->sentences.capacity + reader->spelling_uses.capacity);
    return (TermSequence){BUFFER_ITEMS(&reader->ordinals, uint32_t) + first,
                          BUFFER_ITEMS(&reader->traits, uint8_t) + first,
                          reader->traits.length - first, segment_selection_weight(selected, story),
                          (uint32_t)title_words};
}

void term_reader_rewind(TermReader *reader)
{
    reader->ordinals.length = reader->traits.length = reader->sentences.length = 0;
}

void term_reader_clear(TermReader *reader)
{
    buffer_clear(&reader->ordinals);
    buffer_clear(&reader->traits);
    buffer_clear(&reader->sentences);
    words_clear(&reader->field);
    buffer_clear(&reader->gaps);
    g_clear_pointer(&reader->stories, story_reader_free);
    buffer_clear(&reader->spelling_uses);
    reservation_clear(&reader->reservation);
}
