/* Any valid text is cut into pieces that give it back, and every token has a term. */
#include "index/text/analyser.h"
#include "index/text/markup.h"
#include "index/text/vocabulary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid((const char *)data, (gssize)size);
    Slice text = slice_of(valid);
    g_autoptr(Vocabulary) vocabulary = vocabulary_new();
    g_auto(Buffer) forms = {0};
    vocabulary_read(vocabulary, text, markup_title_length(text, slice_of("Wire")), &forms);

    g_autoptr(GString) joined = g_string_new(NULL);
    uint8_t previous = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&forms, uint32_t); i++) {
        uint32_t form = BUFFER_ITEMS(&forms, uint32_t)[i];
        uint8_t flags = vocabulary_flags(vocabulary)[form];
        Slice spelling = vocabulary_spelling(vocabulary, form);
        g_assert(!(flags & FORM_TOKEN) ==
                 (vocabulary_terms(vocabulary)[form] == VOCABULARY_NO_TERM));
        g_assert(g_utf8_validate_len(spelling.data, spelling.length, NULL));
        /* NEAR relies on it: only at the very end may one gap follow another. */
        g_assert(i == 0 || ((previous | flags) & FORM_TOKEN) ||
                 i + 1 == BUFFER_COUNT(&forms, uint32_t));
        g_string_append(joined, form_implies_space(previous, flags) ? " " : "");
        g_string_append_len(joined, spelling.data, (gssize)spelling.length);
        previous = flags;
    }
    g_assert(strcmp(joined->str, valid) == 0);
    return 0;
}
