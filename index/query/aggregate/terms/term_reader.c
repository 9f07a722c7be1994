#include "index/query/aggregate/terms/term_reader.h"

#include "index/query/limits.h"
#include "index/query/match/text/words.h"
#include "index/text/analyser.h"
#include "index/text/string_table.h"

/* What is known of one of a segment's forms. */
typedef struct {
    uint32_t number;
    uint8_t kind;
    bool known;
    bool links; /* a gap that a pair of words may span */
} FormNote;

struct Census {
    QueryContext *context;
    StringTable table;
    Buffer kinds; /* a WordKind for each number, as uint8_t */
    Words field;
    Buffer story; /* CensusWord */
    FormNote *notes;
    CensusVisitor visit;
    void *data;
};

Census *census_new(QueryContext *context)
{
    Census *census = g_new0(Census, 1);
    census->context = context;
    string_table_init(&census->table);
    return census;
}

void census_free(Census *census)
{
    string_table_clear(&census->table);
    buffer_clear(&census->kinds);
    words_clear(&census->field);
    buffer_clear(&census->story);
    g_free(census);
}

uint32_t census_size(const Census *census)
{
    return census->table.count;
}

Slice census_text(const Census *census, uint32_t number)
{
    return string_table_get(&census->table, number);
}

void *census_fit(const Census *census, Buffer *array, size_t item_size)
{
    if (array->length < census_size(census) * item_size)
        buffer_append_zeros(array, census_size(census) * item_size - array->length);
    return array->data;
}

bool census_allows(Census *census, size_t count)
{
    if (count > LIMIT_COUNTED_TERMS)
        query_context_fail(census->context, ERROR_USAGE,
                           "these stories have more than %d different words to count; "
                           "narrow the range or the query",
                           LIMIT_COUNTED_TERMS);
    return count <= LIMIT_COUNTED_TERMS;
}

static FormNote note_text(Census *census, Slice text)
{
    uint32_t number = string_table_add(&census->table, text);
    if (number == census->kinds.length)
        BUFFER_PUSH(&census->kinds, uint8_t, (uint8_t)word_kind(text));
    return (FormNote){number, BUFFER_ITEMS(&census->kinds, uint8_t)[number], true, false};
}

static FormNote learn_form(Census *census, const Matcher *matcher, uint32_t form)
{
    FormNote *note = &census->notes[form];
    if (form_flags(&matcher->forms, form) & FORM_TOKEN)
        return *note = note_text(census, words_term(matcher, form));
    Slice gap = form_spelling(&matcher->forms, form);
    bool links = slice_equal(gap, slice_of(" ")) || slice_equal(gap, slice_of("-")) ||
                 slice_equal(gap, slice_of("\u00a0"));
    return *note = (FormNote){.known = true, .links = links};
}

ALWAYS_INLINE FormNote note_form(Census *census, const Matcher *matcher, uint32_t piece)
{
    uint32_t form = BUFFER_ITEMS(&census->field.forms, uint32_t)[piece];
    FormNote note = census->notes[form];
    return G_LIKELY(note.known) ? note : learn_form(census, matcher, form);
}

static FormNote note_run(Census *census, const Matcher *matcher, Word word)
{
    GString *text = g_string_truncate(census->context->text, 0);
    words_append_term(&census->field, matcher, word, text);
    return note_text(census, (Slice){text->str, text->len});
}

static void read_field(Census *census, Matcher *matcher, Slice codes)
{
    words_read(&census->field, matcher, codes);
    const Word *words = BUFFER_ITEMS(&census->field.words, Word);
    size_t count = BUFFER_COUNT(&census->field.words, Word);
    CensusWord *out = buffer_extend(&census->story, count * sizeof(CensusWord));
    for (size_t i = 0; i < count; i++) {
        FormNote note = G_LIKELY(words[i].end - words[i].begin == 1)
                            ? note_form(census, matcher, words[i].begin)
                            : note_run(census, matcher, words[i]);
        /* Both are worked out, as a branch between them mispredicts. */
        bool touches = i > 0 && words[i - 1].end == words[i].begin;
        bool follows = i > 0 && (touches | note_form(census, matcher, words[i - 1].end).links);
        out[i] = (CensusWord){note.number, note.kind, words[i].starts_sentence, follows};
    }
}

static void read_row(Census *census, Matcher *matcher, StoryReader *reader)
{
    Buffer *title = &census->field.forms;
    title->length = 0;
    story_reader_text(reader, matcher->segment, matcher->codes.title, title);
    GString *text = g_string_truncate(census->context->text, 0);
    if (title->length > 0 && g_utf8_validate_len(title->data, title->length, NULL))
        analyser_fold((Slice){title->data, title->length}, text);
    FormNote note = note_text(census, (Slice){text->str, text->len});
    BUFFER_PUSH(&census->story, CensusWord, (CensusWord){note.number, note.kind, true, false});
}

static void read_segment(SegmentSelection *selected, void *data)
{
    Census *census = data;
    if (selected->hits.bound == 0)
        return;
    census->notes = ARENA_ZEROS(selected->matcher.arena, FormNote,
                                segment_info(selected->matcher.segment)->forms);
    g_autoptr(StoryReader) reader = story_reader_new();
    FOR_EACH_STORY (selected, selected->hits, story) {
        Matcher *matcher = segment_selection_read(selected, story);
        census->story.length = 0;
        if (segment_selection_is_ngrams(selected)) {
            read_row(census, matcher, reader);
        } else {
            read_field(census, matcher, matcher->codes.title);
            read_field(census, matcher, matcher->codes.body);
        }
        CensusStory words = {BUFFER_ITEMS(&census->story, CensusWord),
                             BUFFER_COUNT(&census->story, CensusWord),
                             segment_selection_weight(selected, story)};
        if (census_allows(census, census_size(census)))
            census->visit(words, census->data);
    }
}

void census_take(Census *census, const Snapshot *snapshot, const Selection *selection,
                 CensusVisitor visit, void *data)
{
    census->visit = visit;
    census->data = data;
    selected_each(census->context, snapshot, selection, SELECT_HITS, read_segment, census);
}

static void clear_count(gpointer count)
{
    g_free(((TermCount *)count)->term);
}

GArray *term_counts_new(void)
{
    GArray *counts = g_array_new(false, false, sizeof(TermCount));
    g_array_set_clear_func(counts, clear_count);
    return counts;
}

static int compare_counts(gconstpointer a, gconstpointer b)
{
    const TermCount *left = a;
    const TermCount *right = b;
    if (left->score != right->score)
        return left->score > right->score ? -1 : 1;
    if (left->hits != right->hits)
        return left->hits > right->hits ? -1 : 1;
    if (left->occurrences != right->occurrences)
        return left->occurrences > right->occurrences ? -1 : 1;
    return strcmp(left->term, right->term);
}

GArray *term_counts_finish(GArray *counts, size_t limit, QueryContext *context, GError **error)
{
    if (!query_context_finish(context, error)) {
        g_array_unref(counts);
        return NULL;
    }
    g_array_sort(counts, compare_counts);
    return limit > 0 && limit < counts->len ? g_array_set_size(counts, (guint)limit) : counts;
}
