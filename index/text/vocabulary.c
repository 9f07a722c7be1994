#include "index/text/vocabulary.h"

#include "index/json_string.h"
#include "index/text/analyser.h"
#include "index/text/scanner.h"
#include "index/text/string_table.h"

enum {
    PIECES_AT_ONCE = 256
};

struct Vocabulary {
    StringTable spellings;
    StringTable terms;
    Buffer form_flags; /* uint8_t */
    Buffer form_terms; /* uint32_t */
    Scanner scanner;
    Buffer label;
    GString *folded;
};

Vocabulary *vocabulary_new(void)
{
    Vocabulary *vocabulary = g_new0(Vocabulary, 1);
    string_table_init(&vocabulary->spellings);
    string_table_init(&vocabulary->terms);
    string_table_add(&vocabulary->terms, slice_of(""));
    vocabulary->folded = g_string_new(NULL);
    return vocabulary;
}

void vocabulary_free(Vocabulary *vocabulary)
{
    string_table_clear(&vocabulary->spellings);
    string_table_clear(&vocabulary->terms);
    buffer_clear(&vocabulary->form_flags);
    buffer_clear(&vocabulary->form_terms);
    scanner_clear(&vocabulary->scanner);
    buffer_clear(&vocabulary->label);
    g_string_free(vocabulary->folded, TRUE);
    g_free(vocabulary);
}

/* Describes the first form that has a spelling and nothing else yet. */
static void describe(Vocabulary *vocabulary, uint8_t flags, Slice term)
{
    BUFFER_PUSH(&vocabulary->form_flags, uint8_t, flags);
    BUFFER_PUSH(&vocabulary->form_terms, uint32_t, string_table_add(&vocabulary->terms, term));
}

static void analyse_new_forms(Vocabulary *vocabulary)
{
    GString *term = vocabulary->folded;
    while (vocabulary_form_count(vocabulary) < vocabulary->spellings.count) {
        Slice spelling = vocabulary_spelling(vocabulary, vocabulary_form_count(vocabulary));
        uint8_t flags = analyser_flags(spelling);
        g_string_truncate(term, 0);
        if (flags & FORM_TOKEN)
            analyser_fold(spelling, term);
        describe(vocabulary, flags, (Slice){term->str, term->len});
    }
}

/* Most pieces are found in their home slots, without a branch. The others are looked up after. */
ALWAYS_INLINE void number_pieces(StringTable *spellings, const char *text, const uint32_t *starts,
                                 size_t count, uint32_t *forms)
{
    StringProbe probes[PIECES_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        probes[i] = string_probe_start(spellings, scanner_piece(text, starts, i));
    uint32_t missed[PIECES_AT_ONCE];
    size_t missed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        missed[missed_count] = i;
        missed_count += !string_probe_finish(probes[i], &forms[i]);
    }
    for (size_t i = 0; i < missed_count; i++)
        forms[missed[i]] =
            string_table_add_padded(spellings, scanner_piece(text, starts, missed[i]));
}

VECTOR_CLONES void vocabulary_read(Vocabulary *vocabulary, Slice text, size_t visible,
                                   Buffer *forms)
{
    size_t count = scanner_split(&vocabulary->scanner, text, visible);
    const uint32_t *starts = BUFFER_ITEMS(&vocabulary->scanner.starts, uint32_t);
    uint32_t *out = buffer_extend(forms, count * sizeof *out);
    for (size_t done = 0; done < count; done += PIECES_AT_ONCE)
        number_pieces(&vocabulary->spellings, vocabulary->scanner.text.data, starts + done,
                      MIN(count - done, PIECES_AT_ONCE), out + done);
    analyse_new_forms(vocabulary);
}

uint32_t vocabulary_label(Vocabulary *vocabulary, Label label)
{
    Buffer *spelling = &vocabulary->label;
    spelling->length = 0;
    BUFFER_PUSH(spelling, char, LABEL_MARK);
    buffer_append(spelling, label.name.data, label.name.length);
    BUFFER_PUSH(spelling, char, LABEL_MARK);
    buffer_append(spelling, label.value.data, label.value.length);

    uint32_t form =
        string_table_add_padded(&vocabulary->spellings, (Slice){spelling->data, spelling->length});
    if (form == vocabulary_form_count(vocabulary)) {
        GString *term = g_string_truncate(vocabulary->folded, 0);
        analyser_label_term(label, term);
        uint8_t escaped = json_string_needs_escapes(label.value) ? FORM_ESCAPED : 0;
        describe(vocabulary, FORM_LABEL | escaped, (Slice){term->str, term->len});
    }
    return form;
}

uint32_t vocabulary_adopt(Vocabulary *vocabulary, Slice spelling, uint8_t flags, Slice term)
{
    uint32_t form = string_table_add(&vocabulary->spellings, spelling);
    if (form == vocabulary_form_count(vocabulary))
        describe(vocabulary, flags, term);
    return form;
}

uint32_t vocabulary_form_count(const Vocabulary *vocabulary)
{
    return (uint32_t)vocabulary->form_flags.length;
}

uint32_t vocabulary_term_count(const Vocabulary *vocabulary)
{
    return vocabulary->terms.count;
}

size_t vocabulary_memory(const Vocabulary *vocabulary)
{
    return string_table_memory(&vocabulary->spellings) + string_table_memory(&vocabulary->terms) +
           vocabulary->form_flags.length + vocabulary->form_terms.length;
}

const uint8_t *vocabulary_flags(const Vocabulary *vocabulary)
{
    return BUFFER_ITEMS(&vocabulary->form_flags, uint8_t);
}

const uint32_t *vocabulary_terms(const Vocabulary *vocabulary)
{
    return BUFFER_ITEMS(&vocabulary->form_terms, uint32_t);
}

Slice vocabulary_spelling(const Vocabulary *vocabulary, uint32_t form)
{
    return string_table_get(&vocabulary->spellings, form);
}

Slice vocabulary_term_text(const Vocabulary *vocabulary, uint32_t term)
{
    return string_table_get(&vocabulary->terms, term);
}
