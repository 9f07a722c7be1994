#include "index/query/aggregate/terms/term_reader.h"

#include "index/query/match/text/words.h"
#include "index/text/analyser.h"

#include <xxhash.h>

/* What one of the segment's forms stands for. It is looked up when the form first occurs. */
typedef struct {
    uint32_t ordinal;
    uint8_t kind;
    bool known;
    bool links; /* whether it is a gap that a pair of words may span */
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

static FormTerm term_of_text(const TermReader *reader, Slice text)
{
    const TermOrdinals *terms = reader->growing ? reader->growing : reader->fixed;
    uint32_t ordinal = STRING_ABSENT;
    if (reader->growing)
        ordinal = term_ordinals_add(reader->growing, text);
    else if (terms)
        ordinal = string_table_find(&terms->table, text);
    if (ordinal == STRING_ABSENT)
        return (FormTerm){term_fingerprint(text), WORD_FUNCTION, true, false};
    return (FormTerm){ordinal, (uint8_t)term_ordinals_kind(terms, ordinal), true, false};
}

static FormTerm look_up_form(TermReader *reader, const Matcher *matcher, uint32_t form)
{
    FormTerm *term = &reader->forms[form];
    if (form_flags(&matcher->forms, form) & FORM_TOKEN)
        return *term = term_of_text(reader, words_term(matcher, form));
    Slice gap = form_spelling(&matcher->forms, form);
    bool links = slice_equal(gap, slice_of(" ")) || slice_equal(gap, slice_of("-")) ||
                 slice_equal(gap, slice_of("\u00a0"));
    return *term = (FormTerm){.known = true, .links = links};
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
    return term_of_text(reader, (Slice){text->str, text->len});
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
        /* `|` evaluates both sides, because a branch between them would often be mispredicted. */
        bool touches = i > 0 && words[i - 1].end == words[i].begin;
        bool follows = i > 0 && (touches | term_of_piece(reader, matcher, words[i - 1].end).links);
        out[i] = (TermOccurrence){term.ordinal, term.kind, words[i].starts_sentence, follows};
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
    FormTerm term = term_of_text(reader, (Slice){text->str, text->len});
    BUFFER_PUSH(&reader->story, TermOccurrence,
                (TermOccurrence){term.ordinal, term.kind, true, false});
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
        if (segment_selection_is_ngrams(selected)) {
            read_row(reader, matcher, stories);
        } else {
            read_field(reader, matcher, matcher->codes.title);
            read_field(reader, matcher, matcher->codes.body);
        }
        TermSequence words = {BUFFER_ITEMS(&reader->story, TermOccurrence),
                              BUFFER_COUNT(&reader->story, TermOccurrence),
                              segment_selection_weight(selected, story)};
        if (!reader->growing ||
            term_count_check(matcher->context, term_ordinals_count(reader->growing)))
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
