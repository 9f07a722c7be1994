#include "index/query/ngrams.h"

#include "index/query/limits.h"
#include "index/query/match/text/words.h"
#include "index/query/match/time_order.h"
#include "index/text/analyser.h"
#include "index/text/string_table.h"

/* How a word stands to the one before it. */
typedef enum {
    LINK_NEXT,  /* a space, or nothing where the script has none */
    LINK_INNER, /* punctuation alone, as in covid-19: they are one word */
    LINK_BROKEN,
} Link;

typedef struct {
    QueryContext *context;
    unsigned length;
    NgramVisitor visit;
    void *data;

    /* The slot that is being counted. A key is station, show and n-gram with tabs between. */
    int64_t slot;
    StringTable keys;
    Buffer counts; /* a uint32_t for each */

    /* The story that is being read. */
    Words field;
    GString *key;
    size_t key_prefix;
    GString *clause; /* its words since the last break, with spaces between */
    Buffer starts;   /* a size_t for each of them */
} Counter;

static void append_label(GString *key, const Segment *segment, uint32_t story, const char *name)
{
    Slice value = story_label(segment, story, slice_of(name));
    for (size_t i = 0; i < value.length; i++)
        g_string_append_c(key, g_ascii_iscntrl(value.data[i]) ? ' ' : value.data[i]);
    g_string_append_c(key, '\t');
}

static void count_ngram(Counter *counter, const char *ngram, uint32_t weight)
{
    if (counter->keys.count >= LIMIT_COUNTED_TERMS) {
        query_context_fail(counter->context, ERROR_USAGE,
                           "ten minutes of stories hold more than %d different n-grams; "
                           "export a few sources at a time with --where",
                           LIMIT_COUNTED_TERMS);
        return;
    }
    GString *key = g_string_append(g_string_truncate(counter->key, counter->key_prefix), ngram);
    uint32_t number = string_table_add(&counter->keys, (Slice){key->str, key->len});
    if (number == BUFFER_COUNT(&counter->counts, uint32_t))
        BUFFER_PUSH(&counter->counts, uint32_t, 0);
    BUFFER_ITEMS(&counter->counts, uint32_t)[number] += weight;
}

/* Counts the n-gram that ends with the clause's last word. */
static void end_word(Counter *counter)
{
    size_t count = BUFFER_COUNT(&counter->starts, size_t);
    if (count >= counter->length) {
        size_t start = BUFFER_ITEMS(&counter->starts, size_t)[count - counter->length];
        count_ngram(counter, counter->clause->str + start, 1);
    }
}

/* Appends a piece as a reader sees it, in lower case. */
static void append_piece(const Counter *counter, const Matcher *matcher, uint32_t piece,
                         GString *out)
{
    size_t from = out->len;
    uint32_t form = BUFFER_ITEMS(&counter->field.forms, uint32_t)[piece];
    analyser_spell(form_spelling(&matcher->forms, form), out);
    bool ascii = g_str_is_ascii(out->str + from);
    for (size_t i = from; ascii && i < out->len; i++)
        out->str[i] = g_ascii_tolower(out->str[i]);
    if (!ascii) {
        g_autofree char *lower = g_utf8_strdown(out->str + from, -1);
        g_string_append(g_string_truncate(out, from), lower);
    }
}

/* Leaves the gap between the two words in `gap`. */
static Link link_words(const Counter *counter, const Matcher *matcher, const Word *word,
                       GString *gap)
{
    g_string_truncate(gap, 0);
    if (word->starts_sentence)
        return LINK_BROKEN;
    if (word[-1].end == word->begin)
        return LINK_NEXT;
    append_piece(counter, matcher, word[-1].end, gap);
    bool blank = false;
    bool visible = strlen(gap->str) < gap->len;
    for (const char *at = gap->str; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_blank = g_unichar_isspace(character) || g_unichar_iscntrl(character);
        blank |= is_blank;
        visible |= !is_blank;
    }
    if (!visible)
        return LINK_NEXT;
    bool spaced_script = word[-1].flags & word->flags & FORM_WORD;
    return spaced_script && !blank && strlen(gap->str) == gap->len ? LINK_INNER : LINK_BROKEN;
}

static void count_field(Counter *counter, Matcher *matcher, Slice codes)
{
    words_read(&counter->field, matcher, codes);
    const Word *words = BUFFER_ITEMS(&counter->field.words, Word);
    GString *gap = counter->context->text;
    counter->starts.length = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&counter->field.words, Word); i++) {
        Link link = i == 0 ? LINK_BROKEN : link_words(counter, matcher, &words[i], gap);
        if (link != LINK_INNER)
            end_word(counter);
        if (link == LINK_BROKEN) {
            g_string_truncate(counter->clause, 0);
            counter->starts.length = 0;
        } else {
            g_string_append(counter->clause, link == LINK_INNER ? gap->str : " ");
        }
        if (link != LINK_INNER)
            BUFFER_PUSH(&counter->starts, size_t, counter->clause->len);
        for (uint32_t piece = words[i].begin; piece < words[i].end; piece++)
            append_piece(counter, matcher, piece, counter->clause);
    }
    end_word(counter);
}

/* A row of a directory of n-grams is counted as it stands. */
static void count_row(Counter *counter, Matcher *matcher)
{
    Slice words = story_label(matcher->segment, matcher->story, slice_of(LABEL_NGRAM_WORDS));
    if (words.length != 1 || words.data[0] != (char)('0' + counter->length))
        return;
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) title = {0};
    story_reader_text(reader, matcher->segment, matcher->codes.title, &title);
    buffer_append_zeros(&title, 1);
    count_ngram(counter, title.data, story_weight(matcher->segment, matcher->story));
}

static Slice take_column(Slice *key)
{
    const char *tab = memchr(key->data, '\t', key->length);
    Slice column = {key->data, (size_t)(tab - key->data)};
    *key = (Slice){tab + 1, key->length - column.length - 1};
    return column;
}

/* Hands over the slot's rows and forgets them. Returns whether the visitor wants more. */
static bool flush_slot(Counter *counter)
{
    bool more = true;
    for (uint32_t i = 0; more && i < counter->keys.count; i++) {
        NgramRow row = {.time = counter->slot,
                        .ngram = string_table_get(&counter->keys, i),
                        .count = BUFFER_ITEMS(&counter->counts, uint32_t)[i]};
        row.station = take_column(&row.ngram);
        row.show = take_column(&row.ngram);
        more =
            query_context_spend(counter->context, WORK_STEP) && counter->visit(&row, counter->data);
    }
    string_table_clear(&counter->keys);
    string_table_init(&counter->keys);
    counter->counts.length = 0;
    return more;
}

static bool count_story(SegmentSelection *selected, uint32_t story, int64_t time, void *data)
{
    Counter *counter = data;
    int64_t slot = calendar_floor(time, NGRAM_SLOT_MS);
    if (slot != counter->slot && !flush_slot(counter))
        return false;
    counter->slot = slot;
    Matcher *matcher = segment_selection_read(selected, story);
    g_string_truncate(counter->key, 0);
    append_label(counter->key, matcher->segment, story, LABEL_SOURCE);
    append_label(counter->key, matcher->segment, story, "industry");
    counter->key_prefix = counter->key->len;
    if (segment_selection_is_ngrams(selected)) {
        count_row(counter, matcher);
    } else {
        count_field(counter, matcher, matcher->codes.title);
        count_field(counter, matcher, matcher->codes.body);
    }
    return query_context_check_segment(counter->context, matcher->segment);
}

bool ngrams_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  unsigned words, NgramVisitor visit, void *data, GError **error)
{
    if (words < 1 || words > NGRAM_WORDS_MAX) {
        query_context_fail(context, ERROR_USAGE, "an n-gram has 1 to %d words", NGRAM_WORDS_MAX);
        return query_context_finish(context, error);
    }
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) clause = g_string_new(NULL);
    Counter counter = {context, words, visit, data, .key = key, .clause = clause};
    string_table_init(&counter.keys);
    time_order_visit(context, snapshot, selection, false, count_story, &counter);
    flush_slot(&counter);
    string_table_clear(&counter.keys);
    buffer_clear(&counter.counts);
    buffer_clear(&counter.starts);
    words_clear(&counter.field);
    return query_context_finish(context, error);
}
