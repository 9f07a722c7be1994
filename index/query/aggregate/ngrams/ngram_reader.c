#include "index/query/aggregate/ngrams/ngram_reader.h"

#include "base/lanes.h"
#include "index/text/analyser.h"

/* How a word is joined to the word before it. */
typedef enum {
    LINK_NEXT,   /* a space, or nothing where the script has none */
    LINK_INNER,  /* punctuation alone, as in covid-19: they are one word */
    LINK_BROKEN, /* other punctuation, or a new sentence: no n-gram spans it */
} Link;

/* Counts the n-gram that ends with the clause's last word. */
static void end_word(NgramReader *reader)
{
    size_t count = BUFFER_COUNT(&reader->starts, size_t);
    if (count >= reader->length) {
        size_t start = BUFFER_ITEMS(&reader->starts, size_t)[count - reader->length];
        reader->sink((Slice){reader->clause->str + start, reader->clause->len - start}, 1,
                     reader->data);
    }
}

/* Appends the spelling in lower case if it has only ASCII letters and digits, as most have. */
static bool append_alphanumeric(Slice spelling, GString *out)
{
    size_t from = out->len;
    char *added = g_string_set_size(out, from + spelling.length)->str + from;
    bool is_alphanumeric = true;
    for (size_t i = 0; i < spelling.length; i++) {
        is_alphanumeric &= g_ascii_isalnum(spelling.data[i]);
        added[i] = (char)(spelling.data[i] | ASCII_CASE_BIT);
    }
    if (!is_alphanumeric)
        g_string_truncate(out, from);
    return is_alphanumeric;
}

/* Appends a piece as a reader sees it, in lower case. */
static void append_piece(const NgramReader *reader, const Matcher *matcher, uint32_t piece,
                         GString *out)
{
    size_t from = out->len;
    uint32_t form = BUFFER_ITEMS(&reader->field.forms, uint32_t)[piece];
    Slice spelling = form_spelling(&matcher->forms, form);
    if (append_alphanumeric(spelling, out))
        return;
    analyser_spell(spelling, out);
    bool ascii = g_str_is_ascii(out->str + from);
    for (size_t i = from; ascii && i < out->len; i++)
        if (g_ascii_isupper(out->str[i]))
            out->str[i] = g_ascii_tolower(out->str[i]);
    if (!ascii) {
        g_autofree char *lower = g_utf8_strdown(out->str + from, -1);
        g_string_append(g_string_truncate(out, from), lower);
    }
}

/* Classifies the gap before `word`, and leaves its text in `gap`. */
static Link link_words(const NgramReader *reader, const Matcher *matcher, const Word *word,
                       GString *gap)
{
    g_string_truncate(gap, 0);
    if (word->starts_sentence)
        return LINK_BROKEN;
    if (word[-1].end == word->begin)
        return LINK_NEXT;
    append_piece(reader, matcher, word[-1].end, gap);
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

static void read_field(NgramReader *reader, Matcher *matcher, Slice codes)
{
    words_read(&reader->field, matcher, codes);
    const Word *words = BUFFER_ITEMS(&reader->field.words, Word);
    GString *gap = matcher->context->text;
    reader->starts.length = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&reader->field.words, Word); i++) {
        Link link = i == 0 ? LINK_BROKEN : link_words(reader, matcher, &words[i], gap);
        if (link != LINK_INNER)
            end_word(reader);
        if (link == LINK_BROKEN) {
            g_string_truncate(reader->clause, 0);
            reader->starts.length = 0;
        } else {
            g_string_append(reader->clause, link == LINK_INNER ? gap->str : " ");
        }
        if (link != LINK_INNER)
            BUFFER_PUSH(&reader->starts, size_t, reader->clause->len);
        for (uint32_t piece = words[i].begin; piece < words[i].end; piece++)
            append_piece(reader, matcher, piece, reader->clause);
    }
    end_word(reader);
}

/* A stored row of n-grams is passed on whole, if it has the wanted number of words. */
static void read_row(NgramReader *reader, Matcher *matcher)
{
    Slice words = story_label(matcher->segment, matcher->story, slice_of(LABEL_NGRAM_WORDS));
    if (words.length != 1 || words.data[0] != (char)('0' + reader->length))
        return;
    if (!reader->rows)
        reader->rows = story_reader_new();
    reader->row.length = 0;
    story_reader_text(reader->rows, matcher->segment, matcher->codes.title, &reader->row);
    buffer_append_zeros(&reader->row, 1);
    reader->sink(slice_of(reader->row.data), story_weight(matcher->segment, matcher->story),
                 reader->data);
}

void ngram_reader_read(NgramReader *reader, Matcher *matcher)
{
    if (matcher->query->corpus == CORPUS_NGRAMS) {
        read_row(reader, matcher);
    } else {
        read_field(reader, matcher, matcher->codes.title);
        read_field(reader, matcher, matcher->codes.body);
    }
}

void ngram_reader_init(NgramReader *reader, unsigned length, NgramSink sink, void *data)
{
    *reader = (NgramReader){length, sink, data, .clause = g_string_new(NULL)};
}

void ngram_reader_clear(NgramReader *reader)
{
    words_clear(&reader->field);
    g_string_free(reader->clause, true);
    buffer_clear(&reader->starts);
    g_clear_pointer(&reader->rows, story_reader_free);
    buffer_clear(&reader->row);
}
