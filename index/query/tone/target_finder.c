#include "index/query/tone/target_finder.h"

#include "index/text/form.h"
#include "index/text/vocabulary.h"

enum {
    VOCABULARY_BYTES_MAX = 32 << 20
};

typedef struct {
    uint32_t term;
    Slice place;
} Token;

struct TargetFinder {
    Vocabulary *vocabulary;
    Buffer forms;
    Buffer wanted; /* Token: the target's */
    Buffer tokens; /* Token: the text's */
};

TargetFinder *target_finder_new(void)
{
    TargetFinder *finder = g_new0(TargetFinder, 1);
    finder->vocabulary = vocabulary_new();
    return finder;
}

void target_finder_free(TargetFinder *finder)
{
    vocabulary_free(finder->vocabulary);
    buffer_clear(&finder->forms);
    buffer_clear(&finder->wanted);
    buffer_clear(&finder->tokens);
    g_free(finder);
}

/* Returns how many tokens there are. */
static size_t read_tokens(TargetFinder *finder, Slice text, Buffer *tokens)
{
    finder->forms.length = tokens->length = 0;
    vocabulary_read(finder->vocabulary, text, text.length, &finder->forms);
    const uint8_t *flags = vocabulary_flags(finder->vocabulary);
    const uint32_t *terms = vocabulary_terms(finder->vocabulary);
    const char *at = text.data;
    uint8_t previous = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&finder->forms, uint32_t); i++) {
        uint32_t form = BUFFER_ITEMS(&finder->forms, uint32_t)[i];
        at += form_implies_space(previous, flags[form]);
        size_t length = vocabulary_spelling(finder->vocabulary, form).length;
        if (flags[form] & FORM_TOKEN)
            BUFFER_PUSH(tokens, Token, (Token){terms[form], {at, length}});
        at += length;
        previous = flags[form];
    }
    return BUFFER_COUNT(tokens, Token);
}

static bool have_same_terms(const Token *a, const Token *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i].term != b[i].term)
            return false;
    return true;
}

void target_finder_find(TargetFinder *finder, Slice text, Slice target, Buffer *places)
{
    if (vocabulary_memory(finder->vocabulary) > VOCABULARY_BYTES_MAX) {
        vocabulary_free(finder->vocabulary);
        finder->vocabulary = vocabulary_new();
    }
    places->length = 0;
    size_t length = read_tokens(finder, target, &finder->wanted);
    if (length == 0)
        return;
    size_t count = read_tokens(finder, text, &finder->tokens);
    const Token *tokens = BUFFER_ITEMS(&finder->tokens, Token);
    for (size_t i = 0; i + length <= count; i++) {
        if (!have_same_terms(&tokens[i], BUFFER_ITEMS(&finder->wanted, Token), length))
            continue;
        const char *begin = tokens[i].place.data;
        Slice last = tokens[i + length - 1].place;
        BUFFER_PUSH(places, Slice, (Slice){begin, (size_t)(last.data - begin) + last.length});
    }
}
