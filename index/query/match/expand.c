#include "index/query/match/expand.h"

#include "index/query/limits.h"
#include "index/segment/dictionary.h"
#include "index/text/analyser.h"

enum {
    STEM_CHANGED_BYTES = 2, /* a stem may end differently from its word, as `die` from `dying` */
    WORK_STEM = 300,
    FUZZY_ROWS = LIMIT_FUZZY_CHARACTERS + LIMIT_FUZZY_DISTANCE + 2,
};

/* The length in bytes of the character at `offset`. It never runs past the end, even of a damaged
 * text. */
static size_t character_length(Slice text, size_t offset)
{
    return MIN((size_t)g_utf8_skip[(uint8_t)text.data[offset]], text.length - offset);
}

bool pattern_matches(Slice pattern, Slice text)
{
    size_t wanted = 0;
    size_t found = 0;
    size_t after_star = 0;
    size_t star_end = 0;
    while (found < text.length) {
        bool more = wanted < pattern.length;
        if (more && pattern.data[wanted] == '*') {
            after_star = ++wanted;
            star_end = found;
        } else if (more && pattern.data[wanted] == '?') {
            wanted++;
            found += character_length(text, found);
        } else if (more && pattern.data[wanted] == text.data[found]) {
            wanted++;
            found++;
        } else if (after_star > 0) {
            wanted = after_star;
            found = star_end += character_length(text, star_end);
        } else {
            return false;
        }
    }
    while (wanted < pattern.length && pattern.data[wanted] == '*')
        wanted++;
    return wanted == pattern.length;
}

/* The terms that start with `prefix`. If that is empty, they are all terms except the labels. */
static TermRange terms_from(const Segment *segment, Slice prefix)
{
    if (prefix.length > 0)
        return dictionary_prefixed(segment, prefix);
    const char mark = LABEL_MARK;
    TermRange labels = dictionary_prefixed(segment, (Slice){&mark, 1});
    return (TermRange){labels.end, segment_info(segment)->terms};
}

static Slice longest_literal(const char *pattern)
{
    Slice longest = {pattern, 0};
    while (*pattern) {
        size_t length = strcspn(pattern, "*?");
        if (length > longest.length)
            longest = (Slice){pattern, length};
        pattern += length ? length : 1;
    }
    return longest;
}

/* Returns the first term of `range` that may contain `literal`, or the range's end. The terms lie
 * side by side in `texts`, so one search covers them all. */
static uint32_t skip_to_literal(const Segment *segment, TermRange range, Slice texts, Slice literal)
{
    const char *from = dictionary_text(segment, range.begin).data;
    const char *end = texts.data + texts.length;
    if (literal.length == 0 || from < texts.data || from > end)
        return range.begin;
    const char *found = memmem(from, (size_t)(end - from), literal.data, literal.length);
    return found ? MAX(dictionary_term_at(segment, found), range.begin) : range.end;
}

static void expand_pattern(QueryContext *context, const Segment *segment, Slice pattern,
                           Buffer *terms)
{
    Slice prefix = {pattern.data, strcspn(pattern.data, "*?")};
    const char *rest = pattern.data + prefix.length;
    TermRange range = terms_from(segment, prefix);
    if (g_str_equal(rest, "*")) {
        for (uint32_t term = range.begin; term < range.end; term++)
            BUFFER_PUSH(terms, uint32_t, term);
        return;
    }
    Slice literal = longest_literal(rest);
    Slice texts = dictionary_texts(segment, range);
    query_context_spend(context, texts.length);
    for (; range.begin < range.end; range.begin++) {
        range.begin = skip_to_literal(segment, range, texts, literal);
        if (range.begin >= range.end)
            break;
        Slice text = dictionary_text(segment, range.begin);
        if (!query_context_spend(context, text.length * pattern.length))
            break;
        if (pattern_matches(pattern, text))
            BUFFER_PUSH(terms, uint32_t, range.begin);
    }
}

static void expand_stem(QueryContext *context, const Segment *segment, Slice stem, Buffer *terms)
{
    if (!context->stemmer)
        context->stemmer = stemmer_new();
    size_t shared = stem.length > STEM_CHANGED_BYTES ? stem.length - STEM_CHANGED_BYTES : 1;
    TermRange range = terms_from(segment, (Slice){stem.data, MIN(shared, stem.length)});
    for (uint32_t term = range.begin; term < range.end && query_context_spend(context, WORK_STEM);
         term++)
        if (slice_equal(stemmer_stem(context->stemmer, dictionary_text(segment, term)), stem))
            BUFFER_PUSH(terms, uint32_t, term);
}

/* Levenshtein's table, with a row for each character of a dictionary term. Terms come in sorted
 * order, so the rows for the prefix that a term shares with the one before it are reused. */
typedef struct {
    Slice wanted[LIMIT_FUZZY_CHARACTERS];
    size_t length;
    unsigned edits;
    uint8_t rows[FUZZY_ROWS][LIMIT_FUZZY_CHARACTERS + 1];
    size_t ends[FUZZY_ROWS]; /* the bytes of `term` that each row has read */
    size_t depth;            /* the last row */
    Slice term;
} EditTable;

static void edit_table_init(EditTable *table, const Atom *atom)
{
    *table = (EditTable){.edits = atom->edits, .term = slice_of("")};
    for (size_t offset = 0; offset < atom->term.length; table->length++) {
        size_t length = character_length(atom->term, offset);
        table->wanted[table->length] = (Slice){atom->term.data + offset, length};
        table->rows[0][table->length + 1] = (uint8_t)(table->length + 1);
        offset += length;
    }
}

/* Adds the row for one more character. Returns false if no term that starts with these characters
 * can be close enough. */
static bool edit_table_extend(EditTable *table, Slice character)
{
    const uint8_t *above = table->rows[table->depth];
    uint8_t *row = table->rows[table->depth + 1];
    uint8_t least = row[0] = above[0] + 1;
    for (size_t i = 0; i < table->length; i++) {
        bool same = table->wanted[i].data[0] == character.data[0] &&
                    slice_equal(table->wanted[i], character);
        row[i + 1] = (uint8_t)MIN(above[i] + !same, MIN(above[i + 1], row[i]) + 1);
        least = MIN(least, row[i + 1]);
    }
    if (least > table->edits)
        return false;
    table->ends[table->depth + 1] = table->ends[table->depth] + character.length;
    table->depth++;
    return true;
}

/* Fills the table for `term`. Returns the prefix that rules the term out, or an empty slice if no
 * prefix does. */
static Slice edit_table_read(EditTable *table, Slice term)
{
    while (!slice_starts_with(term, (Slice){table->term.data, table->ends[table->depth]}))
        table->depth--;
    table->term = term;
    while (table->ends[table->depth] < term.length) {
        size_t offset = table->ends[table->depth];
        Slice character = {term.data + offset, character_length(term, offset)};
        if (!edit_table_extend(table, character))
            return (Slice){term.data, offset + character.length};
    }
    return (Slice){term.data, 0};
}

/* Returns the first term after range.begin that does not start with `prefix`. That term is usually
 * close, so the search gallops. */
static uint32_t skip_prefix(const Segment *segment, TermRange range, Slice prefix)
{
    uint32_t last = range.begin;
    for (uint32_t step = 1; step > 0;) {
        bool shares = step < range.end - last &&
                      slice_starts_with(dictionary_text(segment, last + step), prefix);
        last += shares ? step : 0;
        step = shares ? step * 2 : step / 2;
    }
    return last + 1;
}

static void expand_fuzzy(QueryContext *context, const Segment *segment, const Atom *atom,
                         Buffer *terms)
{
    EditTable table;
    edit_table_init(&table, atom);
    TermRange range = terms_from(segment, slice_of(""));
    while (range.begin < range.end && query_context_spend(context, WORK_STEP + table.length)) {
        Slice hopeless = edit_table_read(&table, dictionary_text(segment, range.begin));
        if (hopeless.length == 0 && table.rows[table.depth][table.length] <= atom->edits)
            BUFFER_PUSH(terms, uint32_t, range.begin);
        range.begin = hopeless.length ? skip_prefix(segment, range, hopeless) : range.begin + 1;
    }
}

void atom_expand(QueryContext *context, const Segment *segment, const Atom *atom, Buffer *terms)
{
    if (atom->kind == ATOM_FUZZY)
        expand_fuzzy(context, segment, atom, terms);
    else if (atom->kind == ATOM_STEM)
        expand_stem(context, segment, atom->term, terms);
    else
        expand_pattern(context, segment, atom->term, terms);
}
