#include "index/query/aggregate/terms/term_reader.h"

#include "index/text/analyser.h"

enum {
    WORK_PIECE = 3
};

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
        word_list_add(&reader->words, term,
                      i > 0 ? link_between(reader, matcher, words[i - 1], words[i]) : LINK_NONE);
        if (i + 1 == count || words[i + 1].starts_sentence)
            word_list_end_sentence(&reader->words);
    }
}

/* Finds what the rare forms stand for: those that are not yet known, and those with a spelling to
 * count. Returns false if it meets a character. */
static bool look_up_unusual(TermReader *reader, const Matcher *matcher, const uint32_t *forms,
                            size_t count, FormTerm *terms)
{
    for (size_t i = 0; i < count; i++) {
        if (G_UNLIKELY(terms[i] == 0))
            terms[i] = term_translator_form(reader->translator, matcher, forms[i]);
        if (form_term_traits(terms[i]) & TRAIT_CHARACTER)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (G_UNLIKELY(terms[i] >> FORM_TERM_SPELLING_SHIFT))
            count_spelling(reader, terms[i], 1);
    return true;
}

/* This is a loop of its own, without a branch, so that its cache misses overlap. Returns false if
 * the forms include a character. */
static bool look_up_forms(TermReader *reader, const Matcher *matcher, const uint32_t *forms,
                          size_t count, FormTerm *terms)
{
    const _Atomic FormTerm *known = BUFFER_ITEMS(&reader->translator->forms, _Atomic FormTerm);
    FormTerm in_all = UINT64_MAX;
    FormTerm in_any = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        FormTerm term = terms[i] = atomic_load_explicit(&known[forms[i]], memory_order_acquire);
        in_all &= term;
        in_any |= term;
    }
    if (form_term_traits(in_any) & TRAIT_CHARACTER)
        return false;
    return (form_term_traits(in_all) & TRAIT_KNOWN && in_any >> FORM_TERM_SPELLING_SHIFT == 0) ||
           look_up_unusual(reader, matcher, forms, count, terms);
}

static void read_field(TermReader *reader, Matcher *matcher, Slice codes)
{
    Buffer *forms = &reader->field.forms;
    forms->length = 0;
    size_t pieces = codes_decode(matcher->stoppers, matcher->forms.count, codes, forms);
    query_context_spend(matcher->context, pieces * WORK_PIECE);
    FormTerm *terms = buffer_reserve(&reader->terms, pieces * sizeof *terms);
    if (look_up_forms(reader, matcher, BUFFER_ITEMS(forms, uint32_t), pieces, terms))
        word_list_add_field(&reader->words, terms, pieces);
    else
        read_characters(reader, matcher, codes);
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
    word_list_add(&reader->words, term, LINK_NONE);
    word_list_end_sentence(&reader->words);
}

TermSequence term_reader_read(TermReader *reader, SegmentSelection *selected, uint32_t story)
{
    Matcher *matcher = segment_selection_read(selected, story);
    size_t first = reader->words.traits.length;
    size_t title_words = 0;
    if (segment_selection_is_ngrams(selected)) {
        read_row(reader, matcher);
    } else {
        read_field(reader, matcher, matcher->codes.title);
        title_words = reader->words.traits.length - first;
        read_field(reader, matcher, matcher->codes.body);
    }
    query_context_reserve(matcher->context, &reader->reservation,
                          reader->words.ordinals.capacity + reader->words.traits.capacity +
                              reader->words.sentences.capacity + reader->spelling_uses.capacity);
    return (TermSequence){BUFFER_ITEMS(&reader->words.ordinals, uint32_t) + first,
                          BUFFER_ITEMS(&reader->words.traits, uint8_t) + first,
                          reader->words.traits.length - first,
                          segment_selection_weight(selected, story), (uint32_t)title_words};
}

void term_reader_rewind(TermReader *reader)
{
    reader->words.ordinals.length = reader->words.traits.length = reader->words.sentences.length =
        0;
}

void term_reader_clear(TermReader *reader)
{
    word_list_clear(&reader->words);
    words_clear(&reader->field);
    buffer_clear(&reader->terms);
    g_clear_pointer(&reader->stories, story_reader_free);
    buffer_clear(&reader->spelling_uses);
    reservation_clear(&reader->reservation);
}
