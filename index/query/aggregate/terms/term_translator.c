#include "index/query/aggregate/terms/term_translator.h"

#include "base/threads.h"
#include "index/query/limits.h"
#include "index/query/match/text/words.h"
#include "index/text/analyser.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* Looking up a block of forms costs a fifth as much for each, as their cache misses overlap. */
    BLOCK_FORMS = 128,
    /* That is worth it if at least one story in this many is a hit. */
    DENSE_STORIES = 16,
    WORK_FORM = 64,
};

G_STATIC_ASSERT(LIMIT_COUNTED_TERMS < UINT64_MAX >> FORM_TERM_SPELLING_SHIFT);

void term_translator_init(TermTranslator *translator, TermOrdinals *terms, bool adds_words)
{
    /* The lock is held so briefly that spinning for it is cheaper than sleeping. */
    *translator =
        (TermTranslator){terms, adds_words, .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
}

void term_translator_clear(TermTranslator *translator)
{
    buffer_clear(&translator->forms);
    reservation_clear(&translator->reservation);
}

bool term_translator_open(TermTranslator *translator, const SegmentSelection *selected)
{
    const Matcher *matcher = &selected->matcher;
    StoryRange range = selected->whole_range;
    size_t hits = MIN(selected->hits.bound, range.end - range.begin);
    /* The forms of n-grams are not their words. */
    bool is_dense =
        hits * DENSE_STORIES >= matcher->stories && !segment_selection_is_ngrams(selected);
    translator->block = is_dense ? BLOCK_FORMS : 1;
    uint64_t fingerprint = segment_fingerprint(matcher->segment);
    if (translator->forms.length > 0 && translator->fingerprint == fingerprint)
        return true;
    translator->fingerprint = fingerprint;
    translator->forms.length = 0;
    return query_context_fill_zeros(matcher->context, &translator->reservation, &translator->forms,
                                    segment_info(matcher->segment)->forms * sizeof(FormTerm));
}

/* Holds the lock if the table may change. */
static void lock_table(TermTranslator *translator)
{
    if (translator->adds_words)
        pthread_mutex_lock(&translator->lock);
}

static void unlock_table(TermTranslator *translator)
{
    if (translator->adds_words)
        pthread_mutex_unlock(&translator->lock);
}

/* `ordinal` is what the table has for the word so far. The caller has locked the table. */
static FormTerm term_of_word(const TermTranslator *translator, Slice folded, uint32_t ordinal,
                             QueryContext *context)
{
    if (ordinal == COUNT_TABLE_ABSENT && translator->adds_words)
        ordinal = term_ordinals_add(translator->terms, folded, context);
    if (ordinal == COUNT_TABLE_ABSENT)
        return (uint32_t)XXH3_64bits(folded.data, folded.length) | TERM_UNKNOWN_BIT;
    bool is_content = term_ordinals_kind(translator->terms, ordinal) == WORD_CONTENT;
    return ordinal | form_term_of_traits(is_content * TRAIT_CONTENT);
}

/* The caller has locked the table. */
static FormTerm with_spelling(const TermTranslator *translator, FormTerm term, Slice spelling,
                              QueryContext *context)
{
    if (!translator->adds_words || context->failure)
        return term;
    uint32_t number =
        spellings_add(&translator->terms->spellings, (uint32_t)term, spelling, context);
    return number == COUNT_TABLE_ABSENT ? term
                                        : term | (FormTerm)(number + 1) << FORM_TERM_SPELLING_SHIFT;
}

/* Folded ASCII reads well as it is. In other scripts folding may make a word look misspelled. */
static bool needs_spelling(Slice folded)
{
    for (size_t i = 0; i < folded.length; i++)
        if (!g_ascii_isprint(folded.data[i]))
            return true;
    return false;
}

static FormTerm with_small_spelling(const TermTranslator *translator, FormTerm term, Slice written,
                                    QueryContext *context)
{
    if (!translator->adds_words || !g_utf8_validate_len(written.data, written.length, NULL))
        return term;
    GString *small = g_string_truncate(context->text, 0);
    analyser_spell_small(written, small);
    return with_spelling(translator, term, (Slice){small->str, small->len}, context);
}

static FormTerm look_up_text(const TermTranslator *translator, Slice folded, QueryContext *context)
{
    return term_of_word(translator, folded,
                        count_table_find_text(&translator->terms->table, folded), context);
}

FormTerm term_translator_text(TermTranslator *translator, Slice folded, Slice written,
                              QueryContext *context)
{
    lock_table(translator);
    FormTerm term = look_up_text(translator, folded, context);
    if (needs_spelling(folded))
        term = with_small_spelling(translator, term, written, context);
    unlock_table(translator);
    return term;
}

FormTerm term_translator_characters(TermTranslator *translator, Slice folded, Slice written,
                                    QueryContext *context)
{
    lock_table(translator);
    FormTerm term =
        with_spelling(translator, look_up_text(translator, folded, context), written, context);
    unlock_table(translator);
    return term;
}

static bool has_capital(Slice spelling)
{
    const char *end = spelling.data + spelling.length;
    for (const char *at = spelling.data; at < end; at++)
        if (g_ascii_isupper(*at) || ((uint8_t)*at > SCHAR_MAX &&
                                     g_unichar_isupper(g_utf8_get_char_validated(at, end - at))))
            return true;
    return false;
}

static WordLink link_of_gap(Slice spelling)
{
    if (slice_equal(spelling, slice_of(" ")) || slice_equal(spelling, slice_of("\u00a0")))
        return LINK_PLAIN;
    return slice_equal(spelling, slice_of("-")) ? LINK_HYPHEN : LINK_NONE;
}

/* The caller has locked the table, which had `ordinal` for the form's folded text. */
static FormTerm term_of_form(const TermTranslator *translator, const Matcher *matcher,
                             uint32_t form, Slice folded, uint32_t ordinal)
{
    uint8_t flags = form_flags(&matcher->forms, form);
    if (!(flags & FORM_TOKEN))
        return form_term_of_traits(TRAIT_KNOWN | link_of_gap(form_spelling(&matcher->forms, form)) |
                                   (flags & FORM_STOP ? TRAIT_STOP : 0) |
                                   (flags & FORM_PERIOD ? TRAIT_PERIOD : 0) |
                                   (flags & FORM_ABBREVIATION ? TRAIT_ABBREVIATION : 0));
    FormTerm term = term_of_word(translator, folded, ordinal, matcher->context) |
                    form_term_of_traits(TRAIT_KNOWN | TRAIT_TOKEN | LINK_PLAIN |
                                        (flags & FORM_ABBREVIATION ? TRAIT_ABBREVIATION : 0) |
                                        (flags & FORM_CHARACTER ? TRAIT_CHARACTER : 0));
    if (!translator->adds_words)
        return term;
    Slice spelling = form_spelling(&matcher->forms, form);
    term |= form_term_of_traits(has_capital(spelling) * TRAIT_CAPITAL);
    if (!needs_spelling(folded))
        return term;
    Slice written = flags & FORM_WORD ? spelling : words_character(matcher, form);
    return with_small_spelling(translator, term, written, matcher->context);
}

/* Two threads may both look a block up, and then find the same. */
static void look_up_block(TermTranslator *translator, const Matcher *matcher, uint32_t first)
{
    _Atomic FormTerm *known = BUFFER_ITEMS(&translator->forms, _Atomic FormTerm);
    uint32_t count = MIN(translator->block, matcher->forms.count - first);
    Slice folded[BLOCK_FORMS];
    uint32_t ordinals[BLOCK_FORMS];
    for (uint32_t i = 0; i < count; i++) {
        folded[i] = words_term(matcher, first + i);
        __builtin_prefetch(folded[i].data);
    }
    query_context_spend(matcher->context, (size_t)count * WORK_FORM);
    lock_table(translator);
    count_table_find_texts(&translator->terms->table, folded, count, ordinals);
    for (uint32_t i = 0; i < count; i++) {
        FormTerm term = term_of_form(translator, matcher, first + i, folded[i], ordinals[i]);
        if (!matcher->context->failure)
            atomic_store_explicit(&known[first + i], term, memory_order_release);
    }
    unlock_table(translator);
}

FormTerm term_translator_form(TermTranslator *translator, const Matcher *matcher, uint32_t form)
{
    const _Atomic FormTerm *known = BUFFER_ITEMS(&translator->forms, _Atomic FormTerm) + form;
    if (!atomic_load_explicit(known, memory_order_relaxed) && !matcher->context->failure)
        look_up_block(translator, matcher, form - form % translator->block);
    return atomic_load_explicit(known, memory_order_acquire);
}
