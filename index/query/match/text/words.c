#include "index/query/match/text/words.h"

#include "index/text/variants.h"

enum {
    WORK_PIECE = 10,
    WORK_BYTE_SEGMENTED = 100,
};

void words_clear(Words *words)
{
    buffer_clear(&words->forms);
    buffer_clear(&words->words);
}

void words_append_term(const Words *words, const Matcher *matcher, Word word, GString *out)
{
    for (uint32_t piece = word.begin; piece < word.end; piece++) {
        Slice term = words_term(matcher, BUFFER_ITEMS(&words->forms, uint32_t)[piece]);
        g_string_append_len(out, term.data, (gssize)term.length);
    }
}

/* Folding parts the vowel AM of Thai and Lao in two, which the dictionaries do not know. */
static bool is_vowel_am(Slice spelling)
{
    return slice_equal(spelling, slice_of("\u0e33")) || slice_equal(spelling, slice_of("\u0eb3"));
}

Slice words_character(const Matcher *matcher, uint32_t form)
{
    Slice spelling = form_spelling(&matcher->forms, form);
    return variant_is_one_han(spelling) || is_vowel_am(spelling) ? spelling
                                                                 : words_term(matcher, form);
}

void words_append_characters(const Words *words, const Matcher *matcher, Word word, GString *out)
{
    for (uint32_t piece = word.begin; piece < word.end; piece++) {
        Slice text = words_character(matcher, BUFFER_ITEMS(&words->forms, uint32_t)[piece]);
        g_string_append_len(out, text.data, (gssize)text.length);
    }
}

/* Adds the words of a run of characters. */
static void split_run(Words *words, Matcher *matcher, Word run)
{
    GString *text = g_string_truncate(matcher->context->text, 0);
    words_append_characters(words, matcher, run, text);
    WordBreaker *breaker = query_context_word_breaker(matcher->context);
    if (!query_context_spend(matcher->context, text->len * WORK_BYTE_SEGMENTED))
        return;
    word_breaker_start(breaker, (Slice){text->str, text->len});
    Word word = run;
    size_t offset = 0;
    size_t edge = 0;
    for (uint32_t piece = run.begin; piece < run.end; piece++) {
        offset += words_character(matcher, BUFFER_ITEMS(&words->forms, uint32_t)[piece]).length;
        while (edge < MIN(offset, text->len))
            edge = word_breaker_next(breaker);
        if (edge == offset) {
            word.end = piece + 1;
            BUFFER_PUSH(&words->words, Word, word);
            word = (Word){.begin = word.end, .flags = run.flags};
        }
    }
}

void words_read(Words *words, Matcher *matcher, Slice codes)
{
    words->forms.length = words->words.length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, codes, &words->forms);
    const uint32_t *forms = BUFFER_ITEMS(&words->forms, uint32_t);
    query_context_spend(matcher->context, count * WORK_PIECE);

    const uint8_t *flags = matcher->forms.flags;
    bool starts_sentence = true;
    uint8_t previous = 0;
    Word *next = buffer_reserve(&words->words, count * sizeof *next);
    for (uint32_t piece = 0; piece < count;) {
        Word word = {piece, piece + 1, flags[forms[piece]], starts_sentence};
        if (G_UNLIKELY(word.flags & FORM_CHARACTER)) {
            while (word.end < count && (flags[forms[word.end]] & FORM_CHARACTER))
                word.end++;
            words->words.length = (size_t)((char *)next - words->words.data);
            split_run(words, matcher, word);
            next = buffer_reserve(&words->words, (count - word.end) * sizeof *next);
        } else {
            *next = word;
            next += (word.flags & FORM_TOKEN) != 0;
        }
        starts_sentence = form_ends_sentence(previous, word.flags) |
                          (starts_sentence & !(word.flags & FORM_TOKEN));
        previous = word.flags;
        piece = word.end;
    }
    words->words.length = (size_t)((char *)next - words->words.data);
}
