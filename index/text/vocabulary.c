#include "index/text/vocabulary.h"

#include "base/json_string.h"
#include "index/text/analyser.h"
#include "index/text/scanner.h"
#include "index/text/string_table.h"

struct Vocabulary {
    StringTable spellings;
    StringTable terms;
    Buffer form_flags; /* uint8_t */
    Buffer form_terms; /* uint32_t */
    Scanner scanner;
    Buffer labels; /* uint32_t: which of the scanner's pieces are labels */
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
    buffer_clear(&vocabulary->labels);
    g_string_free(vocabulary->folded, TRUE);
    g_free(vocabulary);
}

/* Interns the scanner's pieces, writes their numbers to the last entries of `numbers`, and empties
 * the scanner. */
static void number_pieces(Scanner *scanner, StringTable *table, Buffer *numbers)
{
    size_t count = BUFFER_COUNT(&scanner->starts, uint32_t);
    string_table_add_pieces(
        table, scanner->text.data, BUFFER_ITEMS(&scanner->starts, uint32_t), count,
        BUFFER_ITEMS(numbers, uint32_t) + BUFFER_COUNT(numbers, uint32_t) - count);
    scanner_empty(scanner);
}

/* Computes the flags and term of each new form. `forms` are those that were queued. The scanner is
 * empty by now, and is reused to intern the terms in one batch. */
static void analyse_new_forms(Vocabulary *vocabulary, const uint32_t *forms)
{
    uint32_t known = vocabulary_form_count(vocabulary);
    uint32_t count = vocabulary->spellings.count;
    buffer_append_zeros(&vocabulary->form_flags, count - known);
    uint8_t *flags = BUFFER_ITEMS(&vocabulary->form_flags, uint8_t);
    for (size_t i = 0; i < BUFFER_COUNT(&vocabulary->labels, uint32_t); i++) {
        uint32_t form = forms[BUFFER_ITEMS(&vocabulary->labels, uint32_t)[i]];
        if (form >= known)
            flags[form] = FORM_LABEL;
    }
    for (uint32_t form = known; form < count; form++) {
        Slice spelling = vocabulary_spelling(vocabulary, form);
        GString *term = g_string_truncate(vocabulary->folded, 0);
        if (flags[form] & FORM_LABEL) {
            Label label = analyser_label_of(spelling);
            flags[form] |= json_string_needs_escapes(label.value) ? FORM_ESCAPED : 0;
            analyser_label_term(label, term);
        } else if ((flags[form] = analyser_flags(spelling)) & FORM_TOKEN) {
            analyser_fold(spelling, term);
        }
        scanner_add_piece(&vocabulary->scanner, &(Slice){term->str, term->len}, 1);
    }
    buffer_extend(&vocabulary->form_terms, (count - known) * sizeof(uint32_t));
    number_pieces(&vocabulary->scanner, &vocabulary->terms, &vocabulary->form_terms);
}

void vocabulary_queue_text(Vocabulary *vocabulary, Slice text, size_t visible, Buffer *forms)
{
    buffer_extend(forms, scanner_split(&vocabulary->scanner, text, visible) * sizeof(uint32_t));
}

void vocabulary_queue_label(Vocabulary *vocabulary, Label label, Buffer *forms)
{
    static const char mark = LABEL_MARK;
    Scanner *scanner = &vocabulary->scanner;
    BUFFER_PUSH(&vocabulary->labels, uint32_t, (uint32_t)BUFFER_COUNT(&scanner->starts, uint32_t));
    const Slice parts[] = {{&mark, 1}, label.name, {&mark, 1}, label.value};
    scanner_add_piece(scanner, parts, G_N_ELEMENTS(parts));
    buffer_extend(forms, sizeof(uint32_t));
}

size_t vocabulary_queued_bytes(const Vocabulary *vocabulary)
{
    return vocabulary->scanner.text.length;
}

void vocabulary_flush(Vocabulary *vocabulary, Buffer *forms)
{
    Scanner *scanner = &vocabulary->scanner;
    size_t count = BUFFER_COUNT(&scanner->starts, uint32_t);
    if (count == 0)
        return;
    number_pieces(scanner, &vocabulary->spellings, forms);
    analyse_new_forms(vocabulary,
                      BUFFER_ITEMS(forms, uint32_t) + BUFFER_COUNT(forms, uint32_t) - count);
    vocabulary->labels.length = 0;
}

void vocabulary_read(Vocabulary *vocabulary, Slice text, size_t visible, Buffer *forms)
{
    vocabulary_queue_text(vocabulary, text, visible, forms);
    vocabulary_flush(vocabulary, forms);
}

uint32_t vocabulary_adopt(Vocabulary *vocabulary, Slice spelling, uint8_t flags, Slice term)
{
    uint32_t form = string_table_add(&vocabulary->spellings, spelling);
    if (form == vocabulary_form_count(vocabulary)) {
        BUFFER_PUSH(&vocabulary->form_flags, uint8_t, flags);
        BUFFER_PUSH(&vocabulary->form_terms, uint32_t, string_table_add(&vocabulary->terms, term));
    }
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
