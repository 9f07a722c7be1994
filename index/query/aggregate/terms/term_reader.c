#include "index/query/aggregate/terms/term_reader.h"

#include "index/query/match/text/words.h"
#include "index/text/analyser.h"

#include <xxhash.h>

/* What one of the segment's forms stands for. It is looked up when the form first occurs. */
typedef struct {
    uint32_t ordinal;
    uint32_t spelling; /* one more than its number in the growing table's spellings, or 0 */
    uint8_t kind;
    bool known;
    uint8_t link; /* for a gap, its WordLink */
    bool has_capital;
} FormTerm;

typedef struct {
    TermOrdinals *growing;     /* the table that new words are added to, or NULL */
    const TermOrdinals *fixed; /* otherwise the table that words are looked up in, or NULL */
    FormTerm *forms;
    Words field;
    Buffer story; /* of TermOccurrence */
} TermReader;

uint32_t term_fingerprint(Slice text)
{
    return (uint32_t)XXH3_64bits(text.data, text.length) | TERM_FINGERPRINT_BIT;
}

static FormTerm term_of_text(const TermReader *reader, const Matcher *matcher, Slice text)
{
    const TermOrdinals *terms = reader->growing ? reader->growing : reader->fixed;
    uint32_t ordinal = COUNT_TABLE_ABSENT;
    if (reader->growing)
        ordinal = term_ordinals_add(reader->growing, text, matcher->context);
    else if (terms)
        ordinal = count_table_find_text(&terms->table, text);
    if (ordinal == COUNT_TABLE_ABSENT)
        return (FormTerm){.ordinal = term_fingerprint(text), .kind = WORD_FUNCTION, .known = true};
    return (FormTerm){
        .ordinal = ordinal, .kind = (uint8_t)term_ordinals_kind(terms, ordinal), .known = true};
}

static FormTerm with_spelling(TermReader *reader, const Matcher *matcher, FormTerm term,
                              const GString *text)
{
    if (matcher->context->failure)
        return term;
    uint32_t number = spellings_add(&reader->growing->spellings, term.ordinal,
                                    (Slice){text->str, text->len}, matcher->context);
    term.spelling = number == COUNT_TABLE_ABSENT ? 0 : number + 1;
    return term;
}

/* Folded ASCII reads well as it is. In other scripts folding may make a word look misspelled. */
static FormTerm term_of_word(TermReader *reader, const Matcher *matcher, Slice folded,
                             Slice written)
{
    FormTerm term = term_of_text(reader, matcher, folded);
    size_t ascii = 0;
    while (ascii < folded.length && g_ascii_isprint(folded.data[ascii]))
        ascii++;
    if (!reader->growing || ascii == folded.length ||
        !g_utf8_validate_len(written.data, written.length, NULL))
        return term;
    GString *text = g_string_truncate(matcher->context->text, 0);
    analyser_spell_small(written, text);
    return with_spelling(reader, matcher, term, text);
}

ALWAYS_INLINE void count_spelling(TermReader *reader, FormTerm term, uint32_t uses)
{
    if (term.spelling)
        spellings_count(&reader->growing->spellings, term.spelling - 1, uses);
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

static FormTerm look_up_form(TermReader *reader, const Matcher *matcher, uint32_t form)
{
    FormTerm *term = &reader->forms[form];
    uint8_t flags = form_flags(&matcher->forms, form);
    Slice spelling = form_spelling(&matcher->forms, form);
    if (flags & FORM_TOKEN) {
        Slice folded = words_term(matcher, form);
        Slice written = flags & FORM_WORD ? spelling : words_character(matcher, form);
        *term = term_of_word(reader, matcher, folded, written);
        term->has_capital = reader->growing && has_capital(spelling);
        return *term;
    }
    *term = (FormTerm){.known = true};
    if (slice_equal(spelling, slice_of(" ")) || slice_equal(spelling, slice_of("\u00a0")))
        term->link = LINK_PLAIN;
    else if (slice_equal(spelling, slice_of("-")))
        term->link = LINK_HYPHEN;
    return *term;
}

ALWAYS_INLINE FormTerm term_of_piece(TermReader *reader, const Matcher *matcher, uint32_t piece)
{
    uint32_t form = BUFFER_ITEMS(&reader->field.forms, uint32_t)[piece];
    FormTerm term = reader->forms[form];
    return G_LIKELY(term.known) ? term : look_up_form(reader, matcher, form);
}

static FormTerm term_of_run(TermReader *reader, const Matcher *matcher, Word word)
{
    GString *text = g_string_truncate(matcher->context->text, 0);
    words_append_term(&reader->field, matcher, word, text);
    FormTerm term = term_of_text(reader, matcher, (Slice){text->str, text->len});
    if (!reader->growing)
        return term;
    words_append_characters(&reader->field, matcher, word, g_string_truncate(text, 0));
    return with_spelling(reader, matcher, term, text);
}

static bool is_unspaced(const TermReader *reader, const Matcher *matcher, Word word)
{
    return word_is_unspaced(
        words_term(matcher, BUFFER_ITEMS(&reader->field.forms, uint32_t)[word.begin]));
}

ALWAYS_INLINE uint8_t link_between(TermReader *reader, const Matcher *matcher, Word first,
                                   Word second)
{
    bool touches = first.end == second.begin;
    if (G_UNLIKELY(first.flags & second.flags & FORM_CHARACTER) && !touches &&
        is_unspaced(reader, matcher, first) && is_unspaced(reader, matcher, second))
        return LINK_NONE;
    /* A token's own link is LINK_NONE. A branch on `touches` would often be mispredicted. */
    return (uint8_t)(touches * LINK_PLAIN | term_of_piece(reader, matcher, first.end).link);
}

static void read_field(TermReader *reader, Matcher *matcher, Slice codes)
{
    words_read(&reader->field, matcher, codes);
    const Word *words = BUFFER_ITEMS(&reader->field.words, Word);
    size_t count = BUFFER_COUNT(&reader->field.words, Word);
    TermOccurrence *out = buffer_extend(&reader->story, count * sizeof(TermOccurrence));
    for (size_t i = 0; i < count; i++) {
        FormTerm term = G_LIKELY(words[i].end - words[i].begin == 1)
                            ? term_of_piece(reader, matcher, words[i].begin)
                            : term_of_run(reader, matcher, words[i]);
        count_spelling(reader, term, 1);
        uint8_t link = i > 0 ? link_between(reader, matcher, words[i - 1], words[i]) : LINK_NONE;
        out[i] = (TermOccurrence){term.ordinal, term.kind, words[i].starts_sentence, link,
                                  term.has_capital};
    }
}

static void read_row(TermReader *reader, Matcher *matcher, StoryReader *stories)
{
    Buffer *title = &reader->field.forms;
    title->length = 0;
    story_reader_text(stories, matcher->segment, matcher->codes.title, title);
    GString *text = g_string_truncate(matcher->context->text, 0);
    if (title->length > 0 && g_utf8_validate_len(title->data, title->length, NULL))
        analyser_fold((Slice){title->data, title->length}, text);
    FormTerm term = term_of_word(reader, matcher, (Slice){text->str, text->len},
                                 (Slice){title->data, title->length});
    count_spelling(reader, term, story_weight(matcher->segment, matcher->story));
    BUFFER_PUSH(&reader->story, TermOccurrence,
                (TermOccurrence){term.ordinal, term.kind, true, LINK_NONE, false});
}

static void read_hits(TermReader *reader, SegmentSelection *selected, TermSequenceVisitor visit,
                      void *data)
{
    if (selected->hits.bound == 0)
        return;
    reader->forms = ARENA_ZEROS(selected->matcher.arena, FormTerm,
                                segment_info(selected->matcher.segment)->forms);
    g_autoptr(StoryReader) stories = story_reader_new();
    FOR_EACH_STORY (selected, selected->hits, story) {
        Matcher *matcher = segment_selection_read(selected, story);
        reader->story.length = 0;
        uint32_t title_words = 0;
        if (segment_selection_is_ngrams(selected)) {
            read_row(reader, matcher, stories);
        } else {
            read_field(reader, matcher, matcher->codes.title);
            title_words = (uint32_t)BUFFER_COUNT(&reader->story, TermOccurrence);
            read_field(reader, matcher, matcher->codes.body);
        }
        TermSequence words = {BUFFER_ITEMS(&reader->story, TermOccurrence),
                              BUFFER_COUNT(&reader->story, TermOccurrence),
                              segment_selection_weight(selected, story), title_words};
        if (!matcher->context->failure)
            visit(words, data);
    }
    words_clear(&reader->field);
    buffer_clear(&reader->story);
}

void term_reader_visit(SegmentSelection *selected, TermOrdinals *terms, TermSequenceVisitor visit,
                       void *data)
{
    read_hits(&(TermReader){.growing = terms}, selected, visit, data);
}

void term_reader_visit_known(SegmentSelection *selected, const TermOrdinals *terms,
                             TermSequenceVisitor visit, void *data)
{
    read_hits(&(TermReader){.fixed = terms}, selected, visit, data);
}
